# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/39288"
# api = ["jax.new_ref"]
# ///
"""A scan can update a ref that vmap maps over its second dimension."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def count(ref):
    lax.scan(lambda c, _: (c, jax.ref.set(ref, 0, ref[0] + 1)), 0, length=4)


ref = jax.new_ref(jnp.zeros((2, 3), "float32"))
jax.vmap(count, 1)(ref)

np.testing.assert_array_equal(ref[...], [[4, 4, 4], [0, 0, 0]], "wrong values")
