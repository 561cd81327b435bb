# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/35493"
# ///
"""weibull_min draws for each element of its parameters, or refuses a shape that lacks them."""

import contextlib

import jax
import numpy as np

with contextlib.suppress(ValueError):
    draws = jax.random.weibull_min(jax.random.key(0), np.ones(6, "float32"), 2.0)
    assert len(np.unique(draws)) == 6, "all elements share one draw"
