# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""A key array has the attributes of `jax.Array`, such as is_ready."""

import jax

assert jax.block_until_ready(jax.random.key(0)).is_ready(), "the key is not ready"
