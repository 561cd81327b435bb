# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/openxla/xla/issues/49176"
# platforms = ["cpu"]
# ///
"""An update by a slice of the same array reads the elements as they were before."""

import jax
import numpy as np
from jax import lax


def shift(x):
    y = x + 1
    return lax.dynamic_update_slice(y, y[:3], (1, 0, 0)).reshape(1, 4, 1)


got = jax.jit(shift)(np.arange(4, dtype="int32").reshape(4, 1, 1))

np.testing.assert_array_equal(got.ravel(), [1, 1, 2, 3], "wrong values")
