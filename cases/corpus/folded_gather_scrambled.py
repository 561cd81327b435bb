# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/openxla/xla/issues/34260"
# ///
"""Folding a lookup in a constant gives the values that running it gives."""

import jax
import jax.numpy as jnp
import numpy as np

table = jnp.asarray(np.tile(np.arange(5, dtype="int32"), (2, 1)))

got = jax.jit(lambda: table[:, jnp.arange(5)] + 1)()

np.testing.assert_array_equal(got, 2 * [[1, 2, 3, 4, 5]], "wrong values")
