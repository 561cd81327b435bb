# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/27303"
# ///
"""make_array_from_single_device_arrays takes any sequence of arrays."""

import jax
import numpy as np

shard = jax.device_put(np.ones(2, "float32"), jax.devices()[0])

got = jax.make_array_from_single_device_arrays((2,), shard.sharding, (shard,))

np.testing.assert_array_equal(got, shard)
