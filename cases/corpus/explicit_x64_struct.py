# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/5a1619fbde73e85e8a9e39860fbe9f64fefb966a"
# options = ["jax_explicit_x64_dtypes"]
# unset = ["JAX_ENABLE_X64"]
# ///
"""With explicit 64-bit types allowed, a function compiled for an int64 struct takes an int64 array."""

import jax
import jax.numpy as jnp

jax.config.update("jax_explicit_x64_dtypes", "allow")
compiled = jax.jit(lambda x: x + x).lower(jax.ShapeDtypeStruct((2,), "int64")).compile()

got = compiled(jnp.ones(2, "int64"))

assert got.dtype == "int64", f"the result is {got.dtype}"
