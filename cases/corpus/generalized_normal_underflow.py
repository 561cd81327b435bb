# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# slow = true
# ///
"""With a large p, a generalized normal draw is about uniform between -1 and 1."""

import jax
import numpy as np

x = np.asarray(
    jax.jit(lambda key: jax.random.generalized_normal(key, 256.0, (2_000,), "float32"))(
        jax.random.key(0, impl="rbg")
    ),
    "float64",
)

assert np.mean(x == 0) < 0.01, f"{np.mean(x == 0):.0%} of the draws are 0"
