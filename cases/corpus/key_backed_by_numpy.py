# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/47bc2f55dc0e583c7b59880af66401dcee27867e"
# ///
"""A key that is wrapped from NumPy words is on the default device."""

import jax
import numpy as np

key = jax.random.wrap_key_data(np.uint32([1, 2]), impl="threefry2x32")

assert key.sharding.device_set == {jax.devices()[0]}, f"the key is on {key.sharding}"
