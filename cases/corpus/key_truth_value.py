# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/68706155b6"
# ///
"""An array of keys has no truth value."""

import jax

try:
    bool(jax.random.split(jax.random.key(0, impl="rbg")))
except (TypeError, ValueError):
    pass
else:
    raise AssertionError("it has a truth value")
