# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/openxla/xla/issues/48718"
# ///
"""A scatter at the uint8 index 200 of 300 elements updates that element."""

import numpy as np
from jax import lax

numbers = lax.ScatterDimensionNumbers((), (0,), (0,))

got = lax.scatter_add(np.zeros(300, "int32"), np.uint8([[200]]), np.int32([7]), numbers)

np.testing.assert_array_equal(np.flatnonzero(got), [200], "wrong values")
