# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# ///
"""A constant that holds both zeros keeps the sign of each."""

import jax
import numpy as np

got = np.signbit(jax.jit(lambda: np.float32([0.0, -0.0]))()).tolist()

assert got == [False, True], f"the sign bits are {got}"
