# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/openxla/xla/pull/47149"
# ///
"""A bitcast of bytes to int4 gives the same values for a constant as for an argument."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

got = jax.jit(lambda: lax.bitcast_convert_type(np.uint8([0x21, 0x43]), jnp.int4))()

assert np.asarray(got).astype(int).tolist() == [[1, 2], [3, 4]], "the constant is garbled"
