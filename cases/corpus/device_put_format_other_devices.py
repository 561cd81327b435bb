# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""device_put with a Format moves a committed array to the devices of that Format."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np

first, second = jax.devices()[:2]
x = jax.device_put(np.arange(4, dtype="float32"), first)
model = jax.device_put(x, second)
target = model.format if hasattr(model, "format") else model.layout

got = jax.device_put(x, target)

assert got.devices() == {second}, f"the array is on {got.devices()}"
