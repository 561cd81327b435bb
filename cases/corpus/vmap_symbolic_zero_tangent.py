# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/82a79c598593c287e2fcf06707c656e45a6bf307"
# api = ["jax.custom_derivatives.zero_from_primal(symbolic_zeros)"]
# ///
"""A custom_jvp may give a symbolic zero under vmap of jit."""

import jax
import jax.numpy as jnp
import numpy as np

f = jax.custom_jvp(lambda x: x + 1)
zero = lambda x: jax.custom_derivatives.zero_from_primal(x, symbolic_zeros=True)
f.defjvp(lambda primals, tangents: (f(*primals), zero(*primals)))
x = jnp.ones(3)
np.testing.assert_array_equal(jax.jvp(jax.vmap(jax.jit(f)), (x,), (x,))[1], np.zeros(3))
