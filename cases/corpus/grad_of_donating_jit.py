# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# unset = ["PYTHONWARNINGS"]
# ///
"""Outside jit, a jit that donates its argument has a gradient when that argument is a residual."""

import jax
import jax.numpy as jnp
import numpy as np

square = jax.jit(lambda x: x * x, donate_argnums=0)


def loss(x):
    return square(x + 1).sum()  # What is donated is a temporary that nothing else uses.


got = jax.grad(loss)(jnp.arange(4, dtype="float32"))

np.testing.assert_array_equal(got, [2, 4, 6, 8], err_msg="wrong values")
