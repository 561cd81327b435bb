# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/25066"
# platforms = ["cpu"]
# ///
"""An array that is imported from a transposed buffer can be computed with."""

import sys

import jax.numpy as jnp
import numpy as np

memory = np.zeros(64, "float32")
x = memory[-memory.ctypes.data % 64 // 4 :][:24].reshape(2, 3, 4).transpose(0, 2, 1)  # It is aligned.

try:
    imported = jnp.from_dlpack(x)
except RuntimeError as error:
    print(f"this release does not import it: {error}")
    sys.exit(77)
np.testing.assert_array_equal(imported + 1, x + 1, "wrong values")
