# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# ///
"""An array can be indexed by an expression in its symbolic length."""

import jax
import numpy as np
from jax import export

x = np.float32([1, 2, 3])
spec = jax.ShapeDtypeStruct(export.symbolic_shape("n"), "float32")

exported = export.export(jax.jit(lambda x: x[x.shape[0] - 1]))(spec)

np.testing.assert_array_equal(exported.call(x), 3, err_msg="wrong values")
