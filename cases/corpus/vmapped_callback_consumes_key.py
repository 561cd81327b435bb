# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/37795"
# ///
"""Showing a used key to a debug callback is no reuse, under vmap as without it."""

import jax

jax.config.update("jax_debug_key_reuse", True)


def f(key):
    bits = jax.random.bits(key)
    jax.debug.callback(lambda key: None, key)
    return bits


jax.jit(jax.vmap(f))(jax.random.split(jax.random.key(0), 3))
