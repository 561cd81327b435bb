# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/39103"
# ///
"""Every row of a large result is right, the last ones too."""

import jax
import numpy as np

points = (np.arange(3 * 32769, dtype="float32") % 5).reshape(-1, 3)
turn = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]], "float32")

lengths = jax.jit(lambda points, turn: ((turn @ points.T) ** 2).sum(0))(points, turn)

np.testing.assert_array_equal(lengths, (points**2).sum(1), err_msg="wrong values")
