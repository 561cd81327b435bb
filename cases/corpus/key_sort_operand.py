# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""Typed keys can be sorted by other values."""

import jax
import numpy as np

keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")

_, got = jax.lax.sort_key_val(np.int32([1, 0]), keys)

np.testing.assert_array_equal(jax.random.key_data(got), [[3, 4], [1, 2]])
