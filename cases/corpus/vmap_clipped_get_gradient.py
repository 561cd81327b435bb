# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/25878"
# ///
"""The gradient of get(mode='clip') under vmap goes to the element that a clamped index reads."""

import jax
import jax.numpy as jnp
import numpy as np

read = lambda x, i: x.at[i].get(mode="clip")
total = lambda x: jax.vmap(read, (None, 0))(x, jnp.array([0, 5])).sum()

np.testing.assert_array_equal(jax.grad(total)(jnp.ones(2)), [1, 1], "wrong gradient")
