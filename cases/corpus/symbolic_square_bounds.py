# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/pull/40054"
# ///
"""The square of a symbolic size that can be zero is not taken to be at least 1."""

import jax
from jax import export

(a,) = export.symbolic_shape("a")
size = jax.core.max_dim(a - 3, -1)

assert str(jax.core.max_dim(size * size, 1)) != str(size * size), "the square is taken to be positive"
