# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/19720"
# ///
"""ppermute over no axis keeps its operand, as psum does."""

import jax
import numpy as np
from jax import lax

got = jax.jit(lambda x: lax.ppermute(x, (), [(0, 0)]))(np.float32([1, 2]))

np.testing.assert_array_equal(got, [1, 2], "wrong values")
