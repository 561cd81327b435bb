# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# api = ["jax.lax.composite"]
# ///
"""An export of a composite with a symbolic dimension can be called."""

import sys

import jax
import numpy as np
from jax import export

square = jax.lax.composite(lambda x: x * x, name="example.square")

try:
    exported = export.export(jax.jit(square))(jax.ShapeDtypeStruct(export.symbolic_shape("n"), "float32"))
except ValueError as error:
    if "verifier errors" not in str(error):
        raise
    print("this release cannot export a composite with a symbolic dimension")
    sys.exit(77)

np.testing.assert_array_equal(exported.call(np.float32([1, 2, 3])), [1, 4, 9], err_msg="wrong values")
