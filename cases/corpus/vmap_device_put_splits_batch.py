# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""Under vmap, the spec of a device_put speaks of the dimensions of each slice."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

x, sharding = np.ones((3, 2), "float32"), NamedSharding(Mesh(jax.devices()[:2], "a"), P("a"))

got = jax.vmap(lambda row: jax.device_put(row, sharding))(x)

np.testing.assert_array_equal(got, x)
