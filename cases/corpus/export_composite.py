# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/40486"
# api = ["jax.lax.composite"]
# ///
"""A composite can be exported with a symbolic dimension."""

import jax
from jax import export

square = jax.lax.composite(lambda x: x * x, name="example.square")
shape = export.symbolic_shape("n")

exported = export.export(jax.jit(square))(jax.ShapeDtypeStruct(shape, "float32"))

assert exported.out_avals[0].shape == shape, f"the result is {exported.out_avals[0]}"
