# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/26040"
# devices = 2
# ///
"""A result lies on the device of a committed argument, even one whose values are not used."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np

x = jax.device_put(np.float32([1, 2]), jax.devices()[1])

got = jnp.imag(x)

assert got.devices() == x.devices(), f"an array on {x.devices()} gave one on {got.devices()}"
