# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# api = ["jax.new_ref"]
# ///
"""A jit that writes a ref at listed indices can be differentiated."""

import jax
import numpy as np

rows = np.array([1, 0])


def f(x):
    ref = jax.new_ref(x)

    @jax.jit
    def update(ref, x):
        ref[rows, 0] = ref[rows, 0] * x[rows, 0]

    update(ref, x)
    return ref[...]


x = np.ones((2, 2), "float32")
_, got = jax.jit(lambda x: jax.jvp(f, [x], [x]))(x)

np.testing.assert_array_equal(got, [[2, 1], [2, 1]], "wrong values")
