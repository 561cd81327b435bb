# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# slow = true
# ///
"""rayleigh draws finite numbers. In bfloat16, its uniform draw is 0 once in 128."""

import jax
import numpy as np

x = np.asarray(
    jax.jit(lambda key: jax.random.rayleigh(key, 1.0, (2_000,), "bfloat16"))(jax.random.key(0, impl="rbg")),
    "float64",
)

assert np.isfinite(x).all(), f"{np.sum(~np.isfinite(x))} of {x.size} draws are not finite"
