# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/aad732503e80b2b8ec01b5e22aee1ec677615154"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""spmd_axis_name may repeat the Explicit axes of the batch, one of size 1."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:2], (2, 1)), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    x = jax.device_put(np.ones((4, 2), "float32"), NamedSharding(mesh, P(("x", "y"))))
    np.testing.assert_array_equal(
        jax.jit(jax.vmap(lambda row: row * 2, spmd_axis_name=("x", "y")))(x), np.full((4, 2), 2)
    )
