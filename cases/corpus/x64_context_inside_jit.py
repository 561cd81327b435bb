# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/5982"
# ///
"""A block with 64-bit types computes in a jit what it computes outside one."""

import jax
import numpy as np

if hasattr(jax, "enable_x64"):
    enable_x64 = jax.enable_x64
else:
    from jax.experimental import enable_x64


@jax.jit
def f(x):
    with enable_x64(True):
        return x.astype("uint64") % 3


with enable_x64(False):
    assert f(np.float32(8)).item() == 2, "it gives another value"
