# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# ///
"""Indexing by None and then a scalar True keeps every element, as in NumPy."""

import jax.numpy as jnp
import numpy as np

x = np.arange(6, dtype="float32").reshape(2, 3)

got = jnp.asarray(x)[None, True]

np.testing.assert_array_equal(got, x[None, True], err_msg="wrong values")
