# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/672ee47b0f9135bc93ed13310a6453a3afb3da13"
# ///
"""A carry that a scan leaves alone stays unmapped in a vmapped cond."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

keep = lambda _, y: lax.scan(lambda y, _: (y, None), y, length=1)[0]
np.testing.assert_array_equal(
    jax.vmap(lambda x, y: lax.cond(x < 0, keep, keep, x, y), (0, None), None)(jnp.arange(3.0), 3.0), 3
)
