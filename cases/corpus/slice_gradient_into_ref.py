# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/pull/38913"
# api = ["jax.ad.GradValue"]
# ///
"""The gradient of a slice can be added into a ref."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

ref = jax.new_ref(jnp.zeros(4, "float32"))
_, pull_back = jax.vjp(lambda x: lax.slice(x, [1], [3]), np.ones(4, "float32"))

pull_back.with_refs(ref)(np.ones(2, "float32"))

np.testing.assert_array_equal(ref[...], [0, 1, 1, 0], "wrong values")
