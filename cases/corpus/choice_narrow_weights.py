# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# slow = true
# ///
"""choice can draw every member when equal weights are given in bfloat16."""

import jax
import jax.numpy as jnp
import numpy as np

draw = jax.jit(lambda key: jax.random.choice(key, 256, (20_000,), p=np.full(256, 1 / 256, jnp.bfloat16)))

members = np.unique(draw(jax.random.key(0, impl="rbg"))).size

assert members == 256, f"20000 draws reach only {members} members"
