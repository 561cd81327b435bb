# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/216bd9a6cc"
# ///
"""binomial accepts parameters in float16."""

import jax
import numpy as np

jax.eval_shape(jax.random.binomial, jax.random.key(0), np.float16(100), np.float16(0.5))
