# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""random.bits returns the unsigned dtype that it is asked for, or refuses it."""

import sys

import jax
import jax.numpy as jnp

try:
    got = jax.random.bits(jax.random.key(0), (8,), jnp.uint4)
except (TypeError, ValueError):
    sys.exit(0)  # A refusal is right too.

assert got.dtype == jnp.uint4, f"the bits are {got.dtype}"
