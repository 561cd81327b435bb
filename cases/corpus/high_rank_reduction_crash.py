# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/39257"
# ///
"""A sum over one of eight dimensions runs to its end."""

import jax
import numpy as np

table = np.ones((10, 4, 6, 9, 9, 9, 9, 9), "float32")
weights = np.ones(table.shape[:3], "float32")

total = jax.jit(lambda t, w: abs((t * w.reshape(*w.shape, 1, 1, 1, 1, 1)).sum(2)) + 1)(table, weights)

np.testing.assert_array_equal(total, 7, err_msg="wrong values")
