# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# ///
"""A compiled function takes the keyword arguments that its jit takes, one named self too."""

import jax

f = jax.jit(lambda self: self + 1)
assert f(self=1) == 2, "the jit gave a wrong result"

compiled = f.lower(self=1).compile()

assert compiled(self=1) == 2, "the compiled function gave a wrong result"
