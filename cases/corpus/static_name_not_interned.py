# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/issues/24857"
# ///
"""static_argnames takes a name that was built at run time."""

import jax

name = "".join(["fac", "tor"])

f = jax.jit(lambda factor: isinstance(factor, int), static_argnames=[name])

assert f(factor=2), "the static argument was traced"
