# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/openxla/xla/issues/48714"
# platforms = ["cpu"]
# ///
"""A window keeps the holes of a base dilation on a large array, as on a small one."""

import numpy as np
from jax import lax

x = np.arange(64 * 128, dtype="float32").reshape(64, 128)
want = np.full((32, 255), -np.inf, "float32")
want[:, ::2] = x[1::2]

got = lax.reduce_window(x, -np.inf, lax.max, (2, 1), (2, 1), [(0, 0), (0, 0)], base_dilation=(1, 2))

np.testing.assert_array_equal(got, want, "wrong values")
