# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# ///
"""A bitcast of a byte to int4 gives two elements."""

import jax.numpy as jnp
import numpy as np
from jax import lax

got = lax.bitcast_convert_type(np.uint8([0x21]), jnp.int4)

assert got.shape == (1, 2), f"the shape is {got.shape}"
