# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/29537"
# platforms = ["cpu"]
# ///
"""exp of a product with a constant NaN is NaN."""

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

for x in (np.float32(0.25), np.float64(0.25)):
    got = jax.jit(lambda x: jnp.exp(x * jnp.nan))(x)
    assert np.isnan(got), "the NaN is lost"
