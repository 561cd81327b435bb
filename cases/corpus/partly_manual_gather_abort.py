# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 4
# api = ["jax.shard_map"]
# ///
"""all_gather works in a shard_map that leaves an axis automatic."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh, x = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("i", "j")), np.float32([1, 2])
gather = lambda block: jax.lax.all_gather(block, "i", tiled=True)

f = jax.shard_map(gather, mesh=mesh, in_specs=P("i"), out_specs=P("i"), axis_names={"i"})

np.testing.assert_array_equal(jax.jit(f)(x), [1, 2, 1, 2])
