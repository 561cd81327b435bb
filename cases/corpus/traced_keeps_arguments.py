# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/commit/d2ce04b6c3d03ae18b145965b8b8b92e09e8009c"
# ///
"""A traced function does not keep the array that it was traced for."""

import gc
import weakref

import jax
import numpy as np

x = jax.device_put(np.ones(2, "float32"))
reference = weakref.ref(x)

traced = jax.jit(lambda x: x).trace(x)
del x
gc.collect()

assert reference() is None, "a stage keeps its argument alive"
