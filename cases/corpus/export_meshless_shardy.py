# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/c730bbda74"
# api = ["jax.sharding.AxisType"]
# ///
"""With Shardy on, an export whose result is placed on one device can be called."""

import jax
import numpy as np
from jax import export

jax.config.update("jax_use_shardy_partitioner", True)
f = jax.jit(lambda x: -x, out_shardings=jax.sharding.SingleDeviceSharding(jax.devices()[0]))

assert export.export(f)(np.float32(1)).call(np.float32(1)) == -1, "the call gives another value"
