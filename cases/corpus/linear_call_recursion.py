# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/e0cda84d90901b5d2babc937d0b7ca847509d3c1"
# ///
"""The transpose rule of a linear_call may call the function itself."""

import jax
import numpy as np


def f(x):
    return jax.custom_derivatives.linear_call(lambda _, x: x, lambda _, t: f(t), None, x)


np.testing.assert_array_equal(jax.jit(f)(2.0), 2)
