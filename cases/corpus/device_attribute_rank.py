# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# ///
"""The device attribute of a sharded key array is its sharding, as for any other array."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

words = np.arange(8, dtype="uint32").reshape(4, 2)
keys = jax.random.wrap_key_data(jax.device_put(words), impl="threefry2x32")
rows = NamedSharding(Mesh(jax.devices()[:2], ("x",)), P("x"))

keys = jax.device_put(keys, rows)

assert keys.device == keys.sharding, f"device is {keys.device}, but sharding is {keys.sharding}"
