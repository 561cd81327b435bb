# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/6fe7b1713a5c6b2de3c7ab2fe04bc36beeb8f8f9"
# ///
"""A program for one device reports a SingleDeviceSharding for its argument."""

import jax
import numpy as np
from jax.sharding import SingleDeviceSharding

compiled = jax.jit(lambda x: -x).lower(np.ones(2, "float32")).compile()

got = list(compiled.input_shardings[0])

assert got == [SingleDeviceSharding(jax.devices()[0])], f"it reports {got}"
