# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# memory_kinds = ["pinned_host"]
# ///
"""A deep copy of an array in host memory is in host memory."""

import copy

import jax
import numpy as np

host = jax.sharding.SingleDeviceSharding(jax.devices()[0], memory_kind="pinned_host")

kind = copy.deepcopy(jax.device_put(np.arange(2), host)).sharding.memory_kind

assert kind == "pinned_host", f"the copy is in {kind} memory"
