# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# unset = ["PYTHONWARNINGS"]
# ///
"""A gather that fills with 0 works after a call that was refused for filling with 0j."""

import contextlib

import jax.numpy as jnp

x = jnp.arange(4.0)
with contextlib.suppress(TypeError):
    x.at[9].get(mode="fill", fill_value=0j)

assert x.at[9].get(mode="fill", fill_value=0) == 0, "the fill is not 0"
