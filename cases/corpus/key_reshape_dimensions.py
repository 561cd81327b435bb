# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""lax.reshape with a dimensions argument reorders typed keys as it reorders numbers."""

import jax
import numpy as np

words = np.arange(8, dtype="uint32").reshape(4, 2)
keys = jax.random.wrap_key_data(jax.device_put(words), impl="threefry2x32")

got = jax.jit(lambda keys: jax.lax.reshape(keys.reshape(2, 2), (4,), dimensions=(1, 0)))(keys)

np.testing.assert_array_equal(jax.random.key_data(got), words[[0, 2, 1, 3]])
