# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# slow = true
# ///
"""Logistic draws in bfloat16 have the mean 0."""

import jax
import numpy as np

x = np.asarray(
    jax.jit(lambda key: jax.random.logistic(key, (20_000,), "bfloat16"))(jax.random.key(0, impl="rbg")),
    "float64",
)

assert abs(x.mean()) < 0.2, f"the mean is {x.mean():.2f}, and the least draw {x.min()}"
