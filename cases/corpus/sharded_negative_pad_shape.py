# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 3
# ///
"""A pad can cut both ends of an array when its result is split."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=3"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:3], "x")
split = lambda x: lax.with_sharding_constraint(x, NamedSharding(mesh, P("x")))
run = lambda f, *args: jax.jit(f, out_shardings=NamedSharding(mesh, P()))(*args)

x = jax.device_put(np.arange(9, dtype="float32"), NamedSharding(mesh, P()))
np.testing.assert_array_equal(
    run(lambda x: split(lax.pad(x, np.float32(0), [(-6, -2, 0)])), x), [6], "wrong values"
)
