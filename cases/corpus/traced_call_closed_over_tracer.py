# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# ///
"""A Traced that closes over a tracer can be called."""

import sys

import jax
import numpy as np

x = np.float32([1, 2])
if not callable(jax.jit(lambda x: x).trace(x)):
    print("a Traced cannot be called")
    sys.exit(77)


@jax.jit
def f(y):
    return jax.jit(lambda x: x + y).trace(x)(x)


np.testing.assert_array_equal(f(x), x + x, err_msg="wrong values")
