# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/openxla/xla/pull/48454"
# ///
"""A loop whose first step passes its bound still makes that trip."""

import jax
import numpy as np
from jax import lax

f = jax.jit(lambda x: lax.while_loop(lambda s: s[0] < 1, lambda s: (s[0] + 2, s[1] * 3), (0, x))[1])

np.testing.assert_array_equal(f(1), 3, "wrong values")
