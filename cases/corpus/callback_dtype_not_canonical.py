# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/8283febeadddb909dcd39536cae8e2cee45df960"
# api = ["jax.make_array_from_callback(dtype)"]
# unset = ["PYTHONWARNINGS"]
# ///
"""make_array_from_callback accepts 64-bit data with its own dtype while 64-bit types are off."""

import jax
import numpy as np

x = np.arange(2.0)
sharding = jax.sharding.SingleDeviceSharding(jax.devices()[0])

got = jax.make_array_from_callback(x.shape, sharding, lambda index: x[index], dtype=x.dtype)

np.testing.assert_array_equal(got, x)
