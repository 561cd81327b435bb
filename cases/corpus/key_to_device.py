# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""to_device moves a key array as it moves any other."""

import jax
import numpy as np

keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")

moved = keys.to_device(jax.devices()[0])

assert moved.devices() == {jax.devices()[0]}, f"the keys are on {moved.devices()}"
