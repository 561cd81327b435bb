# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/e8ea81072e7499ce286b012586c45524307411d5"
# devices = 4
# api = ["jax.shard_map"]
# ///
"""vmap over an Explicit axis with a long name goes through a shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("data", "model"), axis_types=(AxisType.Explicit,) * 2)
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    x = jax.device_put(np.ones((4, 4)), NamedSharding(mesh, P("data", "model")))
    f = jax.shard_map(lambda block: block, in_specs=P("model"), out_specs=P("model"))
    np.testing.assert_array_equal(jax.jit(jax.vmap(f))(x), np.ones((4, 4)))
