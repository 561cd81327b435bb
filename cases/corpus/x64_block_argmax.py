# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# unset = ["PYTHONWARNINGS"]
# ///
"""argmax of 64-bit floats can be lowered from a block that allows them."""

import jax
import numpy as np

if hasattr(jax, "enable_x64"):
    enable_x64 = jax.enable_x64
else:
    from jax.experimental import enable_x64


@jax.jit
def f(x):
    with enable_x64(True):
        return x.astype("float64").argmax()


with enable_x64(False):
    f.lower(np.float32([1, 3, 2]))
