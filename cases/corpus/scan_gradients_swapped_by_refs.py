# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/pull/38929"
# api = ["jax.ad.GradValue"]
# ///
"""Each gradient of a scan is its own, when one of them is added into a ref."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def f(a, b, c):
    return lax.scan(lambda y, _: (y * a + b - c * y, None), 0 * a, length=2)[0]


primals, ref = jnp.float32([1, 5, 2]), jax.new_ref(jnp.float32(0))
_, pull_back = jax.vjp(f, *primals)
a, _, c = pull_back.with_refs(jax.ad.GradValue(), ref, jax.ad.GradValue())(jnp.float32(1))

np.testing.assert_array_equal([a, ref[...], c], [5, 0, -5], "wrong values")
