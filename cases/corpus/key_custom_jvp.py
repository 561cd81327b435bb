# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/018189491bde26fe9c7ade1213c5cbbad8bca1c6"
# ///
"""A custom_jvp function may pass typed keys through."""

import jax
import numpy as np

keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")
f = jax.custom_jvp(lambda keys, y: (keys, y))
f.defjvp(lambda primals, tangents: (primals, tangents))

got = jax.jit(lambda keys: jax.jvp(lambda y: f(keys, y), (1.0,), (1.0,))[0][0])(keys)

assert got.dtype == keys.dtype, f"the keys came back as {got.dtype}"
