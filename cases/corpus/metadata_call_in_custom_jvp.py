# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# api = ["jax.experimental.xla_metadata.xla_metadata_call"]
# ///
"""A custom_jvp rule may use a call with XLA metadata."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.xla_metadata import xla_metadata_call

f = xla_metadata_call(note="a")(jnp.sin)
g = jax.custom_jvp(f)
g.defjvp(lambda primals, tangents: jax.jvp(f, primals, tangents))
np.testing.assert_array_equal(jax.jit(jax.grad(g))(0.0), 1)
