# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/0d8ffd33abada5da6338a8977796578ec4e1cc55"
# ///
"""An equality between two symbolic dimensions holds in their multiples."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import export

x = np.ones(4, "int32")
shapes = export.symbolic_shape("a*2, b*2", constraints=["a == b"])
exported = export.export(jax.jit(jnp.add))(*(jax.ShapeDtypeStruct((size,), "int32") for size in shapes))
np.testing.assert_array_equal(exported.call(x, x), 2 * x)
