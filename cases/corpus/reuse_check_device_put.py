# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/f83175fc944238fa2dcb26359500cc92e2883f9c"
# ///
"""The reuse checker accepts one draw from each of several keys that were put on a device."""

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_debug_key_reuse", True)
keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")


def draw(keys):
    return jnp.stack([jax.random.bits(key) for key in jax.device_put([keys[0], keys[1]])])


assert jax.jit(draw).lower(keys).out_info.shape == (2,), "not one draw for each key"
