# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/4e17bea91a2dc514de105fa3e47403f322a536a6"
# ///
"""A symbolic dimension to the power 0 is 1."""

import jax
import numpy as np
from jax import export

spec = jax.ShapeDtypeStruct(export.symbolic_shape("b"), "float32")
np.testing.assert_array_equal(
    export.export(jax.jit(lambda x: x.shape[0] ** 0))(spec).call(np.ones(3, "float32")), 1
)
