# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""An empty result of nonzero lies on the device of its argument."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np

x = jax.device_put(np.zeros(2, bool), jax.devices()[1])

(got,) = jnp.nonzero(x)

assert got.devices() == x.devices(), f"an array on {x.devices()} gave one on {got.devices()}"
