# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/30879"
# ///
"""categorical draws both halves of 4,000 equal bfloat16 logits."""

import jax
import jax.numpy as jnp
import numpy as np

draws = jax.random.categorical(jax.random.key(0), jnp.zeros(4000, "bfloat16"), shape=(200,))

assert 0.3 < np.mean(draws >= 2000) < 0.7, "the draws favour one half"
