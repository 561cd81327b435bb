# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/openxla/xla/issues/48717"
# ///
"""A gather by the constant uint8 index 200 reads element 200."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

numbers = lax.GatherDimensionNumbers((), (0,), (0,))

got = jax.jit(lambda x: lax.gather(x, jnp.uint8([200]), numbers, [1], mode="clip"))(
    np.arange(300, dtype="int32")
)

np.testing.assert_array_equal(got, 200, "wrong values")
