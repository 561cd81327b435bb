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

if hasattr(jax, "new_ref"):
    new_ref = jax.new_ref
else:  # Older releases have no public name for a mutable array.
    from jax._src.core import mutable_array as new_ref

ref = new_ref(jnp.zeros(2))


def add(x):
    ref[...] += x


jax.jit(add).lower(jnp.ones(2)).compile()(jnp.ones(2))

np.testing.assert_array_equal(ref[...], [1, 1])
