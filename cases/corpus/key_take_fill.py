# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/1babe227f6a0aadf4aa739782947fb93df285382"
# ///
"""jnp.take selects typed keys in its default mode."""

import jax
import numpy as np

words = np.arange(8, dtype="uint32").reshape(4, 2)
keys = jax.random.wrap_key_data(jax.device_put(words), impl="threefry2x32")

got = jax.jit(jax.numpy.take)(keys, np.int32([3, 0]))

np.testing.assert_array_equal(jax.random.key_data(got), words[[3, 0]])
