# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""The reuse checker accepts one draw from transposed keys."""

import jax
import numpy as np

jax.config.update("jax_debug_key_reuse", True)
keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")


def draw(keys):
    return jax.vmap(jax.random.bits)(keys.reshape(2, 1).T[0])


assert jax.jit(draw).lower(keys).out_info.shape == (2,), "not one draw for each key"
