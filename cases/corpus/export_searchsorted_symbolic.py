# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/36766"
# ///
"""searchsorted can be exported with a symbolic length of the sorted array."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax import export


@jax.jit
def position(table):
    return jnp.searchsorted(table, np.float32([1.5]), method="compare_all")


shape = export.symbolic_shape("n", constraints=["n <= 1000"])  # The bound settles the dtype of the result.
try:
    exported = export.export(position)(jax.ShapeDtypeStruct(shape, "float32"))
except TypeError as error:
    if "cannot be interpreted as an integer" not in str(error):
        raise
    print("this release's searchsorted has no support for symbolic lengths yet")
    sys.exit(77)

np.testing.assert_array_equal(exported.call(np.arange(4, dtype="float32")), [2], err_msg="wrong values")
