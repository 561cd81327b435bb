# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# ///
"""An update at the uint8 start 200 of 300 elements writes that element."""

import jax
import numpy as np
from jax import lax

got = jax.jit(lambda x, i: lax.dynamic_update_slice(x, np.int32([7]), [i]))(
    np.zeros(300, "int32"), np.uint8(200)
)

np.testing.assert_array_equal(np.flatnonzero(got), [200], "wrong values")
