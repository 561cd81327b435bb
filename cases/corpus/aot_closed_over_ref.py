# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/26354"
# ///
"""A function that writes to a mutable array that it closes over can be compiled ahead of time."""

import jax
import jax.numpy as jnp
import numpy as np

# Older releases have no public name for a mutable array.
ref = (getattr(jax, "new_ref", None) or jax._src.core.mutable_array)(jnp.zeros(2))


def add(x):
    ref[...] += x


jax.jit(add).lower(jnp.ones(2)).compile()(jnp.ones(2))

np.testing.assert_array_equal(ref[...], [1, 1])
