# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/ee04690887508a4af4a5fad1995723c045e8b45d"
# ///
"""jnp.full accepts a typed key as its fill value."""

import jax
import numpy as np

key = jax.random.wrap_key_data(jax.device_put(np.uint32([1, 2])), impl="threefry2x32")

keys = jax.jit(lambda key: jax.numpy.full((3,), key))(key)

np.testing.assert_array_equal(jax.random.key_data(keys), [[1, 2]] * 3)
