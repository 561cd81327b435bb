# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# ///
"""An export for an array that is committed to a device can be differentiated."""

import jax
import numpy as np
from jax import export

x = jax.device_put(np.ones(2, "float32"), jax.devices()[0])
exported = export.export(jax.jit(lambda x: (2 * x).sum()))(x)

gradient = jax.grad(exported.call)(x)

np.testing.assert_array_equal(gradient, [2, 2])
