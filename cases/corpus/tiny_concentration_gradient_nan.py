# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/18129"
# slow = true
# ///
"""The gradient of a dirichlet draw is a number, also for a tiny concentration."""

import jax
import numpy as np

loss = lambda a: (jax.random.dirichlet(jax.random.key(0), a, dtype="float32") ** 2).sum()

assert not np.isnan(jax.grad(loss)(np.float32([2.5e-37, 2, 4]))).any(), "the gradient is NaN"
