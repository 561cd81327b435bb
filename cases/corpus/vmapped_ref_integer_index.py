# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/33309"
# api = ["jax.new_ref"]
# ///
"""vmap of a read of one element of a ref gives a column."""

import jax
import jax.numpy as jnp
import numpy as np

x = np.arange(16, dtype="float32").reshape(4, 4)

got = jax.vmap(lambda ref: ref[0])(jax.new_ref(jnp.asarray(x)))

np.testing.assert_array_equal(got, x[:, 0], "wrong values")
