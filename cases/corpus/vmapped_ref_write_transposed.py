# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/39288"
# api = ["jax.new_ref"]
# ///
"""A ref that vmap maps over its second dimension takes each member's value in that member's column."""

import jax
import jax.numpy as jnp
import numpy as np

ref, rows = jax.new_ref(jnp.zeros((2, 2), "float32")), np.float32([[1, 2], [3, 4]])

jax.vmap(lambda ref, row: jax.ref.set(ref, ..., row), (1, 0))(ref, rows)

np.testing.assert_array_equal(ref[...], rows.T, "wrong values")
