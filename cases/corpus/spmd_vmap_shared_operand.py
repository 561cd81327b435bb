# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.shard_map"]
# ///
"""Under vmap with spmd_axis_name, a shard_map can multiply by a value that the batch shares."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"))
body = jax.checkpoint(lambda x, w: jnp.sin(x * w))
f = jax.vmap(
    jax.shard_map(body, mesh=mesh, in_specs=(P("y"), P()), out_specs=P("y")), (0, None), spmd_axis_name="x"
)

jax.jit(jax.grad(lambda x, w: f(x, w).sum(), (0, 1))).trace(np.ones((6, 4)), np.ones(2))
