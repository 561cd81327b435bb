# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/20392"
# ///
"""A pmap of typed keys can be lowered inside a jit."""

import jax
import numpy as np

keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")

lowered = jax.jit(jax.pmap(lambda row: row)).lower(keys[None])

assert lowered.out_info.dtype == keys.dtype, "the result is not a key array"
