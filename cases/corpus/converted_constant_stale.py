# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# ///
"""A function that is traced after a NumPy array has changed computes with the new values."""

import jax
import numpy as np

constant = np.ones(2, "float64")
earlier = jax.jit(lambda x: x + constant)
earlier(0.0).block_until_ready()

constant += 1
got = jax.jit(lambda x: x + constant)(0.0)

assert got.tolist() == [2, 2], "a new function sees the old values"
