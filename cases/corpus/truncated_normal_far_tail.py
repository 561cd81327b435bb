# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# slow = true
# ///
"""A normal draw above 6 has the mean 6.158."""

import jax
import numpy as np

x = np.asarray(
    jax.jit(lambda key: jax.random.truncated_normal(key, 6.0, np.inf, (2_000,), "float32"))(
        jax.random.key(0, impl="rbg")
    ),
    "float64",
)

assert abs(x.mean() - 6.158) < 0.03, f"the draws range from {x.min()} to {x.max()}"
