# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# platforms = ["cpu"]
# ///
"""The maximum of an array that holds a NaN is NaN, whatever its size."""

import jax.numpy as jnp
import numpy as np

x = np.ones(5000, "float32")
x[0] = np.nan

assert np.isnan(jnp.max(x)), "the NaN is lost"
