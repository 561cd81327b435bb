# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.shard_map"]
# ///
"""A checked shard_map does not take a pmax within groups for replicated over the whole axis."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:4], ("x",))


def group_max(x):
    return jax.lax.pmax(x, "x", axis_index_groups=[[0, 1], [2, 3]])


mapped = jax.shard_map(group_max, mesh=mesh, in_specs=P("x"), out_specs=P())

try:
    got = jax.jit(mapped)(np.arange(4, dtype="float32"))
except (ValueError, NotImplementedError):
    sys.exit(0)  # A refusal is right.

replicas = np.concatenate([shard.data for shard in got.addressable_shards])
np.testing.assert_array_equal(replicas, replicas[0], err_msg="wrong values")
