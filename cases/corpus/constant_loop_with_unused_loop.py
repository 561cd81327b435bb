# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/33348"
# ///
"""A while loop on constants compiles, whatever its body leaves unused."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def body(x):
    lax.fori_loop(0, 3, lambda i, y: y, 0)
    return jnp.zeros_like(x)


@jax.jit
def f():
    start = jnp.array([0, 0])
    return lax.while_loop(lambda x: jnp.any(x != start), body, start)


np.testing.assert_array_equal(f(), [0, 0], "wrong values")
