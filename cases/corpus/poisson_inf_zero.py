# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/pull/38459"
# ///
"""poisson with an infinite rate never draws 0."""

import jax
import numpy as np

got = jax.random.poisson(jax.random.key(0, impl="threefry2x32"), np.float32("inf"), (100,), "int32")

assert np.all(got), "an infinite rate draws 0"
