# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""A key that has been through pickle draws what the original does."""

import pickle

import jax
import numpy as np

key = jax.random.key(0, impl="threefry2x32")
rate = np.float32(3)
want = jax.random.poisson(key, rate, (4,), "int32")

got = jax.random.poisson(pickle.loads(pickle.dumps(key)), rate, (4,), "int32")

np.testing.assert_array_equal(got, want, err_msg="wrong values")
