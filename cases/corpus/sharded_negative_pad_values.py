# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""A pad that cuts one end fills the other with its value, on a split array too."""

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

x = np.arange(1, 8, dtype="float32")
np.testing.assert_array_equal(
    run(lambda x: split(lax.pad(split(x), np.float32(-1), [(-6, 1, 0)])), x), [7, -1], "wrong values"
)
