# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/40849"
# ///
"""Each of two nested dynamic slices clamps its own start."""

import jax
import numpy as np
from jax import lax

f = jax.jit(lambda x, i, j: lax.dynamic_slice(lax.dynamic_slice(x, [i], [4]), [j], [1])[0])

got = [f(np.arange(10, dtype="int32"), i, j) for i, j in [(9, 0), (3, 5)]]

np.testing.assert_array_equal(got, [6, 6], "wrong values")
