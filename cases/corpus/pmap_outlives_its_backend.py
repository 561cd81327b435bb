# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/commit/88c8bacdca3602ce598b38708662aa86a8e02e94"
# backends = ["cpu"]
# api = ["jax.extend.backend.clear_backends"]
# ///
"""After clear_backends, pmap runs on the devices of the new client."""

import jax
import jax.extend.backend
import numpy as np

f = jax.pmap(lambda x: x + 1)
f(np.ones(1))

jax.extend.backend.clear_backends()

assert f(np.ones(1)).devices() <= set(jax.devices()), "the result is on a discarded device"
