# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# ///
"""The gradient of an unmapped result of a vmapped custom_vjp counts once."""

import jax
import numpy as np


def plain(a, b):
    return a * b, b


f = jax.custom_vjp(plain)
f.defvjp(
    lambda a, b: (plain(a, b), (a, b)), lambda primals, cotangents: jax.vjp(plain, *primals)[1](cotangents)
)
loss = lambda b: jax.vmap(lambda a: f(a, b))(np.float32([1, 2]))[1][0]

try:
    got = jax.grad(loss)(np.float32(1))
except ValueError as error:
    if "shared across the batch" not in str(error):
        raise
else:
    np.testing.assert_array_equal(got, 1, "wrong values")
