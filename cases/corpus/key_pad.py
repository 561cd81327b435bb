# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/37484"
# ///
"""lax.pad pads typed keys with a key."""

import jax
import numpy as np

keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")

padded = jax.lax.pad(keys, keys[1], [(1, 0, 0)])

np.testing.assert_array_equal(jax.random.key_data(padded), [[3, 4], [1, 2], [3, 4]])
