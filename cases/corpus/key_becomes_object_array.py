# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/83383fc7171e62bdbc35cadc7659d542a33d9048"
# ///
"""Converting typed keys to a NumPy array raises a TypeError."""

import jax
import numpy as np

keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")

with np.testing.assert_raises(TypeError):
    got = np.asarray(keys)
    raise AssertionError(f"TypeError not raised: it gives the dtype {got.dtype}")
