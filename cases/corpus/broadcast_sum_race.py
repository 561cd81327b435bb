# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/tensorflow/tensorflow/issues/126812"
# platforms = ["cpu"]
# ///
"""The sum of a large broadcast of ones is its size on every call."""

import jax
import jax.numpy as jnp
import numpy as np

f = jax.jit(lambda x: jnp.broadcast_to(x, (2, 1024, 1024)).sum())

got = {float(f(np.ones((1024, 1), "float32"))) for _ in range(100)}

assert got == {2**21}, f"the sums differ from the size: {sorted(got)}"
