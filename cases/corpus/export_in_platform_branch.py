# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# ///
"""An export for the CPU can be the CPU's branch of a program for several platforms."""

import jax
import numpy as np
from jax import export

x = np.ones(2, "float32")
inner = export.export(jax.jit(lambda x: -x), platforms=["cpu"])(x)
f = jax.jit(lambda x: jax.lax.platform_dependent(x, cpu=inner.call, default=abs))

outer = export.export(f, platforms=["cuda", "cpu"])(x)

assert outer.platforms == ("cuda", "cpu"), f"exported for {outer.platforms}"
