# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# unset = ["PYTHONWARNINGS"]
# ///
"""64 random bits can be lowered from a block that allows 64-bit types."""

import jax

if hasattr(jax, "enable_x64"):
    enable_x64 = jax.enable_x64
else:
    from jax.experimental import enable_x64


@jax.jit
def f(x):
    with enable_x64(True):
        return jax.random.bits(x, (3,), "uint64")


with enable_x64(False):
    f.lower(jax.random.key(0, impl="rbg"))
