# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/38007"
# ///
"""geometric gives small numbers for a large probability, in bfloat16 too."""

import jax
import jax.numpy as jnp
import numpy as np

got = np.asarray(jax.random.geometric(jax.random.key(0, impl="rbg"), jnp.bfloat16(0.5), (4096,)))

assert got.max() < 100, f"it draws from {got.min()} to {got.max()}"
