# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# ///
"""psum adds float8 numbers."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

got = jax.pmap(lambda x: lax.psum(x, "i"), "i")(np.ones(2, jnp.float8_e5m2))

np.testing.assert_array_equal(np.asarray(got, "float32"), [2, 2], "wrong values")
