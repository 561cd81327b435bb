# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/pull/34229"
# ///
"""The gradient of dynamic_slice under vmap goes to the element that a clamped index reads."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

read = lambda x, i: lax.dynamic_slice(x, [i], [1])[0]
total = lambda x: jax.vmap(read, (None, 0))(x, jnp.array([0, 5])).sum()

np.testing.assert_array_equal(jax.grad(total)(jnp.ones(2)), [1, 1], "wrong gradient")
