# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/pull/38947"
# ///
"""Once a jit and its static argument are gone, so is the array that the argument held."""

import gc
import weakref

import jax
import numpy as np

constant = jax.device_put(np.ones(100, "float32"))
reference = weakref.ref(constant)
f = (lambda constant: lambda x: (x * constant).sum())(constant)

jax.jit(lambda g, x: g(x), static_argnums=0).lower(f, np.float32(1))
del f, constant
for _ in range(5):
    gc.collect()

assert reference() is None, "a cache keeps alive the array of a dead function"
