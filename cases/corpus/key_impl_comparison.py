# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""The implementation of a key can be compared with anything."""

import jax

assert jax.random.key_impl(jax.random.key(0)) != "another", "it equals another name"
