# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/openxla/xla/issues/49121"
# ///
"""A window is written back where it was read, also when its start was clamped."""

import jax
import numpy as np
from jax import lax


def f(x, i, j):
    window = lax.dynamic_update_slice(lax.dynamic_slice(x, [i], [4]), np.int32([-1, -2]), [j])
    return lax.dynamic_update_slice(x, window, [i])


got = jax.jit(f)(np.arange(10, dtype="int32"), np.uint32(9), np.uint32(0))

np.testing.assert_array_equal(got, [0, 1, 2, 3, 4, 5, -1, -2, 8, 9], "wrong values")
