# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/37859"
# ///
"""The reuse checker accepts a vmap over no keys."""

import jax
import numpy as np

jax.config.update("jax_debug_key_reuse", True)
keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")


def draw(keys):
    return jax.vmap(lambda key: sum(jax.random.bits(k) for k in jax.random.split(key)))(keys[:0])


assert jax.jit(draw).lower(keys).out_info.shape == (0,), "not one draw for each key"
