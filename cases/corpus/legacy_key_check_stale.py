# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# unset = ["JAX_DEFAULT_PRNG_IMPL"]
# ///
"""A warm function refuses a raw key once `jax_legacy_prng_key` is "error", as a cold one does."""

import jax
import numpy as np

f = jax.jit(lambda key: jax.random.split(key))
key = np.zeros(2, "uint32")
f(key)

with jax.legacy_prng_key("error"):
    try:
        result = f(key)
    except ValueError:
        result = None

assert result is None, "a warm call is not refused"
