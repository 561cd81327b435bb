"""With `jax_debug_nans` on, a warm call is still checked after an unrelated `vmap`."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_debug_nans", True)
log = jax.jit(jax.lax.log)
log(np.float32(1))

jax.vmap(jnp.sin)(np.ones(2))  # So does jnp.var, or the gradient of a scan.

try:
    result = log(np.float32(-1))
except FloatingPointError:
    result = None
assert result is None, "a warm call is no longer checked for NaN"
