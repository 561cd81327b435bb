# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# ///
"""A loop that counts up from 125 in int8 ends when its counter wraps to -128."""

import jax
import numpy as np
from jax import lax


def f(trips):
    return lax.while_loop(lambda s: s[0] > 9, lambda s: (s[0] + 1, s[1] + 1), (np.int8(125), trips))


np.testing.assert_array_equal(jax.jit(f)(0), [-128, 3], "wrong values")
