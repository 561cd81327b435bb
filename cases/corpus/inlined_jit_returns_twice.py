# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/44ae9b30ec3eee24a819e0d48c277ee608ead829"
# ///
"""An inlined jit may return one value twice."""

import jax

inner = jax.jit(lambda x: x + 1)
jax.eval_shape(jax.jit(lambda x: 2 * (inner(x),), inline=True), 0)
