# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# api = ["jax.ds"]
# ///
"""A jax.ds with a stride selects the same elements whether its start is static or traced."""

import jax
import numpy as np


def take(x, start):
    return x[jax.ds(start, 3, 2)]


x = np.arange(8, dtype="float32")

traced = jax.jit(take)(x, 1)
static = jax.jit(take, static_argnums=1)(x, 1)

np.testing.assert_array_equal(static, traced, err_msg="wrong values")
