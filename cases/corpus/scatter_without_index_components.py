# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/openxla/xla/issues/48716"
# ///
"""A scatter_add whose index vectors are empty adds all of its updates."""

import numpy as np
from jax import lax

numbers = lax.ScatterDimensionNumbers((1,), (), ())

got = lax.scatter_add(np.int32([10]), np.zeros((3, 0), "int32"), np.int32([[1], [2], [4]]), numbers)

np.testing.assert_array_equal(got, [17], "wrong values")
