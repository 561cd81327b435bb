# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# slow = true
# ///
"""wald draws positive numbers."""

import jax
import numpy as np

x = np.asarray(
    jax.jit(lambda key: jax.random.wald(key, 4096.0, (2_000,), "float32"))(jax.random.key(0, impl="rbg")),
    "float64",
)

assert x.min() > 0, f"{np.sum(x <= 0)} of {x.size} draws are not positive"
