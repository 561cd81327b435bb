# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.memory.Space"]
# memory_kinds = ["pinned_host"]
# ///
"""device_put to the host's memory space gives an array in host memory."""

import jax
import numpy as np

x = jax.device_put(np.ones(2, "float32"), jax.devices()[0])

kind = jax.device_put(x, jax.memory.Space.Host).sharding.memory_kind

assert kind == "pinned_host", f"asked for pinned_host, got {kind}"
