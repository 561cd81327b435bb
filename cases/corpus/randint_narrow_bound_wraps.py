# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""randint clips a bound that is beyond its dtype, however large that bound is."""

import jax
import numpy as np

key = jax.random.key(0)

want = jax.random.randint(key, (8,), 0, np.uint32(2**30), "uint8")
got = jax.random.randint(key, (8,), 0, np.uint32(2**31), "uint8")

np.testing.assert_array_equal(got, want, err_msg="wrong values")
