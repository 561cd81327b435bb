# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# unset = ["JAX_NUMPY_RANK_PROMOTION"]
# ///
"""random.f broadcasts its parameters to the shape asked for."""

import jax
import numpy as np

jax.eval_shape(lambda key: jax.random.f(key, 2.0, np.ones(3, "float32"), (2, 3)), jax.random.key(0))
