# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/openxla/xla/pull/46628"
# ///
"""An int8 square that wraps is negative under jit, as it is eagerly."""

import jax
import jax.numpy as jnp
import numpy as np

got = jax.jit(lambda x: jnp.abs(x * x))(np.int8([12, 3]))

np.testing.assert_array_equal(got, [112, 9], "wrong values")
