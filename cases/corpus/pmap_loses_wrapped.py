# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/ebb84c4c796f701aa1dcfc82a51e151059dbded2"
# ///
"""A pmap has the function that it wraps, as a jit does."""

import jax

assert hasattr(jax.pmap(lambda x: x), "__wrapped__"), "the pmap has no __wrapped__"
