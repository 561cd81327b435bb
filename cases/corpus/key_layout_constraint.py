# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# api = ["jax.experimental.layout.Layout(major_to_minor)"]
# ///
"""with_layout_constraint accepts typed keys."""

import jax
import numpy as np
from jax.experimental.layout import Layout, with_layout_constraint

keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")

lowered = jax.jit(lambda keys: with_layout_constraint(keys, Layout((0,)))).lower(keys)

assert lowered.out_info.dtype == keys.dtype, "the result is not a key array"
