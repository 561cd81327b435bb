# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/pull/37240"
# ///
"""double_sided_maxwell gives the shape of its parameters."""

import jax
import numpy as np

jax.config.update("jax_numpy_rank_promotion", "allow")

draws = jax.random.double_sided_maxwell(jax.random.key(0), np.zeros(3, "float32"), 1.0)

assert draws.shape == (3,), f"the draw is of the shape {draws.shape}"
