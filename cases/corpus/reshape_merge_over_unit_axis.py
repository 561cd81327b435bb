# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/ab8720c2eaa7cb8f63434c56300ce92c0a91100a"
# devices = 4
# api = ["jax.shard_map"]
# ///
"""Dimensions merge beside one that is sharded over an axis of size 1."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (1, 4)), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    x = jax.device_put(np.ones((8, 4, 4)), NamedSharding(mesh, P(None, None, "x")))
    np.testing.assert_array_equal(x.reshape(-1, 4), np.ones((32, 4)))
