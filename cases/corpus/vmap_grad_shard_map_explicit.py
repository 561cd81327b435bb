# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/255c517849"
# devices = 4
# api = ["jax.set_mesh"]
# ///
"""vmap over an Explicit axis takes the gradient of a shard_map over another."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
x = jax.device_put(np.ones((6, 4), "float32"), NamedSharding(mesh, P("x", "y")))
loss = lambda x: jax.shard_map(jnp.cos, in_specs=P("y"), out_specs=P("y"))(x).sum()

with jax.set_mesh(mesh):
    jax.jit(jax.vmap(jax.grad(loss))).trace(x)
