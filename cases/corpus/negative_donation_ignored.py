# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# ///
"""A negative index in donate_argnums donates that argument, or is refused."""

import contextlib

import jax
import numpy as np

x = np.ones(2, "float32")

with contextlib.suppress(ValueError):
    lowered = jax.jit(lambda x, y: (-x, -y), donate_argnums=-1).lower(x, x)
    assert lowered.donate_argnums == (1,), "the donation is ignored"
