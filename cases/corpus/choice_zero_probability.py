# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/25498"
# slow = true
# ///
"""choice never draws a member whose probability is zero."""

import jax
import numpy as np

p = np.where(np.arange(600_000) % 3 == 0, 1 / 200_000, 0).astype("float32")

draws = np.asarray(
    jax.jit(lambda key, p: jax.random.choice(key, p.size, (100_000,), p=p))(jax.random.key(0, impl="rbg"), p)
)

assert p[draws].all(), f"{np.sum(p[draws] == 0)} of {draws.size} draws have the probability zero"
