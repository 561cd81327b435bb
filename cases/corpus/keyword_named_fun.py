# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/commit/2150efed44294a8dcb3ab6c95afd60a87e1f94f5"
# ///
"""A jitted function takes a keyword argument named fun."""

import jax

f = jax.jit(lambda fun: fun + 1)

assert f(fun=1) == 2, "the keyword gave a wrong result"
