# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/issues/39289"
# api = ["jax.no_tracing"]
# ///
"""no_tracing allows a warm call of a function with a debug callback."""

import jax

f = jax.jit(lambda x: jax.debug.callback(lambda x: None, x) or x)
f(1.0)

with jax.no_tracing(True):
    f(1.0)
