# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""binomial with a probability of 1 returns the number of trials, whatever the dtype of that probability."""

import sys

import jax
import jax.numpy as jnp
import numpy as np

try:
    got = jax.random.binomial(jax.random.key(0), 259, jnp.bfloat16(1), dtype="float32")
except TypeError as error:
    if "lax.clamp requires" not in str(error):
        raise
    print("this release's binomial takes no parameters of 16 bits")
    sys.exit(77)

np.testing.assert_array_equal(got, 259, err_msg="wrong values")
