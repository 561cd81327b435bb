"""`jax.checkpoint` tells the static arguments 1 and 1.0 apart, as `jax.jit` does."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import numpy as np

f = jax.checkpoint(lambda x, offset: x + offset, static_argnums=1)
x = np.int8(127)

f(x, 1)
result = f(x, 1.0)

assert float(result) == 128, f"127 + 1.0 gives {result!r}"
