# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# ///
"""Once a jitted function is gone, the array that it closed over is freed."""

import gc
import weakref

import jax
import numpy as np


def trace_a_gradient():
    weights = jax.device_put(np.ones(100, "float32"))
    jax.make_jaxpr(jax.grad(jax.jit(lambda x: (x * weights).sum())))(np.float32(1))
    return weakref.ref(weights)


weights = trace_a_gradient()
for _ in range(5):
    gc.collect()

assert weights() is None, "a cache keeps the array alive"
