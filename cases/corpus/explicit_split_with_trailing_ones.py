# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/71a132e0b40a2e9131a83d97f031235dda57f5a0"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""A sharded dimension splits when both shapes end in ones."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    x = jax.device_put(np.arange(10).reshape(10, 1), NamedSharding(mesh, P("x")))
    np.testing.assert_array_equal(x.reshape(2, 5, 1), np.arange(10).reshape(2, 5, 1))
