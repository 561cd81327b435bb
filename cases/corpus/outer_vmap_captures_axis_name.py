# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# ///
"""A collective is over the innermost map that has its axis name."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax

x = np.float32([[1, 2], [10, 20]])

got = jax.vmap(jax.pmap(lambda x: lax.psum(x, "i"), axis_name="i"), axis_name="i")(x)

np.testing.assert_array_equal(got, [[3, 3], [30, 30]], "wrong values")
