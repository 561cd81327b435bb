# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""A strided slice of a split array can have a single element."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:4], "x")
split = lambda x: lax.with_sharding_constraint(x, NamedSharding(mesh, P("x")))
run = lambda f, *args: jax.jit(f, out_shardings=NamedSharding(mesh, P()))(*args)

x = np.arange(4, dtype="float32")
np.testing.assert_array_equal(
    run(lambda x: split(lax.slice(split(x), [1], [2], [3])), x), [1], "wrong values"
)
