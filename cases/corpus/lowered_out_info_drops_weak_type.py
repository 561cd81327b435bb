# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# api = ["jax.stages.Lowered.out_info"]
# ///
"""A function that is compiled for the out_info of a Lowered gives what its jit gives for the real result."""

import jax
import numpy as np

rate = jax.jit(lambda r: r * 2)
scale = jax.jit(lambda r, x: r * x)
x = np.ones(2, "float16")
assert scale(rate(1.0), x).dtype == np.float16, "the control is wrong"

info = rate.lower(1.0).out_info
got = scale.lower(info, x).compile()(rate(1.0), x)

assert got.dtype == np.float16, "the weak type is lost, so the result is wider"
