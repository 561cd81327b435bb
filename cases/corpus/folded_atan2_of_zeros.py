# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/38681"
# ///
"""The angle of zeros is 0, also where the compiler knows that they are zeros."""

import jax
import jax.numpy as jnp
import numpy as np

got = jax.jit(lambda x: jnp.angle(jnp.logical_xor(x, x)))(np.arange(1, 5, dtype="int32"))

assert not np.isnan(got).any(), "the angle is NaN"
