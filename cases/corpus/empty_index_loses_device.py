# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/pull/35293"
# devices = 2
# ///
"""Indexing by a mask with no true element leaves the result on the device of the array."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np

x = jax.device_put(np.float32([1, 2]), jax.devices()[1])

got = x[x != x]

assert got.devices() == x.devices(), f"an array on {x.devices()} gave one on {got.devices()}"
