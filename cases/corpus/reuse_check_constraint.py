# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/5ac4ab76013209d714e82fdd3847c4c259bd5bc6"
# ///
"""The reuse checker accepts one draw from constrained keys."""

import jax
import numpy as np
from jax.sharding import SingleDeviceSharding

jax.config.update("jax_debug_key_reuse", True)
keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")


def draw(keys):
    keys = jax.lax.with_sharding_constraint(keys, SingleDeviceSharding(jax.devices()[0]))
    return jax.vmap(jax.random.bits)(keys)


assert jax.jit(draw).lower(keys).out_info.shape == (2,), "not one draw for each key"
