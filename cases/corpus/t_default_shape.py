# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/b30d31f93d1da8065f2c08dfda083c3983a42e9f"
# ///
"""Given no shape, random.t draws once for each of its degrees of freedom."""

import jax
import numpy as np

df = np.float32([1, 2, 3])

got = jax.eval_shape(lambda: jax.random.t(jax.random.key(0), df))

assert got.shape == (3,), f"the result has shape {got.shape}"
