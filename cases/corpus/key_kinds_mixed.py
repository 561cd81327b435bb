# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""Writing a key into an array of another implementation raises, rather than changing the key's generator."""

import jax
import numpy as np

words = jax.device_put(np.uint32([[1, 2, 3, 4]]))
keys = jax.random.wrap_key_data(words, impl="rbg")
other = jax.random.wrap_key_data(words, impl="unsafe_rbg")

with np.testing.assert_raises((TypeError, ValueError)):
    got = jax.lax.dynamic_update_slice(keys, other, (0,))
    raise AssertionError(f"an error is not raised: it gives {got.dtype}{got.shape}")
