# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# ///
"""A window may skip rows of a large array."""

import jax
import numpy as np
from jax import lax

x = np.ones((1031, 33), "float32")
f = jax.jit(lambda x: lax.reduce_window(x, 0.0, lax.add, (1, 2), (2, 2), "VALID").sum(1))

for _ in range(10):
    assert (np.asarray(f(x)) == 32).all(), "the sums are wrong"
