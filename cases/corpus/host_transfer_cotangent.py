# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.memory.Space"]
# ///
"""A round trip through host memory has a gradient."""

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

host = NamedSharding(Mesh(np.array(jax.devices()[:1]), ("a",)), P(), memory_kind="pinned_host")
f = lambda x: jax.device_put(jax.device_put(x, host), jax.memory.Space.Device).sum()

jax.jit(jax.grad(f)).trace(np.float32([1, 2]))
