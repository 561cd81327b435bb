# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/openxla/xla/issues/48715"
# ///
"""A window sees its own padding where a negative pad has cropped an element."""

import jax
import numpy as np
from jax import lax


def f(x):
    cropped = lax.pad(x, np.int32(0), [(0, 0, 1), (-1, 0, 0)])
    return lax.reduce_window(cropped, np.int32(0), lax.add, (1, 2), (1, 1), [(0, 0), (1, 0)])


np.testing.assert_array_equal(jax.jit(f)(np.int32([[100, 7]])), [[7]], "wrong values")
