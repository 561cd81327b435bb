# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/8b5b71750b009fdd979dfd0abeb43a359a60c664"
# ///
"""A threefry_partitionable scope holds in a jit that is inlined into another."""

import jax
import numpy as np

jax.config.update("jax_threefry_partitionable", False)


def draw(key):
    with jax.threefry_partitionable(True):
        return jax.random.bits(key, (2,))


key = np.uint32([1, 2])

got = jax.jit(lambda key: jax.jit(draw, inline=True)(key))(key)

np.testing.assert_array_equal(got, draw(key), err_msg="the scope was ignored")
