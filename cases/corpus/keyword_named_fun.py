# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# ///
"""A jitted function takes a keyword argument named fun."""

import jax

f = jax.jit(lambda fun: fun + 1)

assert f(fun=1) == 2, "the keyword gave a wrong result"
