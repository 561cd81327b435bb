# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/23757"
# platforms = ["cpu"]
# ///
"""lexsort takes sixteen keys."""

import jax.numpy as jnp
import numpy as np

keys = np.arange(32, dtype="int32").reshape(16, 2)[:, ::-1]

np.testing.assert_array_equal(jnp.lexsort(keys), [1, 0], "wrong values")
