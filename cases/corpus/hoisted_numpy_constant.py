# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/37445"
# options = ["jax_use_simplified_jaxpr_constants"]
# isolation = "cold"
# ///
"""With simplified constants, a jit can close over a NumPy array."""

import os

os.environ["JAX_USE_SIMPLIFIED_JAXPR_CONSTANTS"] = "1"

import jax
import jax.numpy as jnp
import numpy as np

table = np.arange(64, dtype="float32")

np.testing.assert_array_equal(
    jax.jit(lambda x: x + table)(jnp.ones(64, "float32")), table + 1, "wrong values"
)
