# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/d4c42d7199f39a0b4639a32350abf3e8fb8a6043"
# ///
"""A key array knows its size in bytes."""

import jax
import numpy as np

keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")

assert keys.nbytes == 16, f"two keys take {keys.nbytes} bytes"
