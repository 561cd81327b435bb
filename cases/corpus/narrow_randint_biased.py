# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/27702"
# slow = true
# ///
"""randint draws each 8-bit integer of its range equally often."""

import jax
import numpy as np

draws = jax.random.randint(jax.random.key(0, impl="rbg"), (200_000,), 0, 100, "uint8")

error = np.abs(np.bincount(draws) / 2000 - 1).max()

assert error < 0.15, f"a frequency is off by {error:.0%}"
