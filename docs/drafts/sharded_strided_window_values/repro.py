"""A strided max pool gives the same maxima however its result is split."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:4], "x")
split = lambda x: lax.with_sharding_constraint(x, NamedSharding(mesh, P("x")))
run = lambda f, *args: jax.jit(f, out_shardings=NamedSharding(mesh, P()))(*args)

x = np.float32([7, 6, 5, 4, 3, 2, 1])
pool = lambda x: lax.reduce_window(x, -np.inf, lax.max, (3,), (2,), [(1, 0)])
np.testing.assert_array_equal(run(lambda x: split(pool(x)), x), [7, 6, 4], "wrong values")
