# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/issues/28065"
# ///
"""Each static argument reaches its own parameter, in whatever order static_argnums lists them."""

import jax

seen = []

jax.jit(lambda a, b, x: seen.append((a, b)), static_argnums=(1, 0))(1, 2, 3.0)

assert seen == [(1, 2)], f"the static parameters are {seen}"
