# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# api = ["jax.random.categorical(replace)"]
# ///
"""Without replacement, as with it, categorical broadcasts the batch of its logits to the shape."""

import jax
import numpy as np

key = jax.random.key(0)
logits = np.float32([[0, -1000, 0]])

got = jax.random.categorical(key, logits, shape=(2, 3), replace=False)

np.testing.assert_array_equal(np.sort(got, axis=0), [[0, 0, 0], [2, 2, 2]], err_msg="wrong values")
