# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/f7337b26486d98b2ffc5b2e1ccd2f4387e97a24b"
# options = ["jax_explicit_x64_dtypes"]
# ///
"""With explicit 64-bit types allowed, an int64 holds a number of more than 32 bits."""

import jax
import jax.numpy as jnp

jax.config.update("jax_explicit_x64_dtypes", "allow")

got = jnp.array(2**40 + 3, dtype="int64")

assert int(got) == 2**40 + 3, f"the value became {got!r}"
