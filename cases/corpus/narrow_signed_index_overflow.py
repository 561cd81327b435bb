# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# ///
"""An int8 index reaches its element of an array of 300."""

import jax.numpy as jnp
import numpy as np

got = jnp.arange(300)[np.int8([100])]

np.testing.assert_array_equal(got, [100], "wrong values")
