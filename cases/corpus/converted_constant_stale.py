# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# unset = ["JAX_ENABLE_X64"]
# ///
"""`jnp.asarray` reads a NumPy array as it is now, though a jit has closed over its earlier values."""

import jax
import jax.numpy as jnp
import numpy as np

constant = np.ones(2, "float64")
earlier = jax.jit(lambda x: x + constant)
earlier(0.0).block_until_ready()

constant += 1
got = jnp.asarray(constant).tolist()  # So do jnp.array, device_put, and any new jit.

assert got == [2, 2], f"jnp.asarray sees {'the old values' if got == [1, 1] else got}"
