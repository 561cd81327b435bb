# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""Poisson draws have their rate as their variance, for a rate of a billion too."""

import jax
import numpy as np

x = np.asarray(
    jax.random.poisson(jax.random.key(0, impl="threefry2x32"), np.float32(2**30), (4_000,)), "float64"
)

assert 0.8 < x.var() / 2**30 < 1.2, f"the variance is {x.var() / 2**30:.2f} times what it should be"
