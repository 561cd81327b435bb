# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/issues/29803"
# ///
"""Once a checkified function is gone, so is the array that it closed over."""

import gc
import weakref

import jax
import numpy as np
from jax.experimental import checkify

constant = jax.device_put(np.ones(100, "float32"))
reference = weakref.ref(constant)
f = (lambda constant: lambda x: (x * constant).sum())(constant)

jax.eval_shape(checkify.checkify(jax.jit(f)), np.float32(1))
del f, constant
for _ in range(5):
    gc.collect()

assert reference() is None, "a cache keeps alive the array of a dead function"
