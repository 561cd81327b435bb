# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""lognormal with its default sigma draws in float16."""

import jax

got = jax.random.lognormal(jax.random.key(0), shape=(4,), dtype="float16")

assert got.dtype == "float16", f"the draw is {got.dtype}"
