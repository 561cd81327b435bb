# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/d90d34e6d3cb275b8b89964bfd1f7a61970599c5"
# api = ["jax.new_ref"]
# ///
"""A nested jit can read a ref beside a constant of its own."""

import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def inner(ref):
    return jax.jit(lambda x: x + ref[...])(jnp.zeros(1) + jnp.array([0.0]))


np.testing.assert_array_equal(jax.jit(lambda ref: inner(ref))(jax.new_ref(jnp.ones(1))), [1])
