# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/17874"
# devices = 2
# ///
"""Under vmap with spmd_axis_name, a value that a shard_map closes over keeps its batch size."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
f = lambda x: shard_map(lambda: x, mesh=mesh, in_specs=(), out_specs=P())()

got = jax.vmap(f, spmd_axis_name="a")(jnp.float32([1, 2]))

assert got.shape == (2,), f"the result has the shape {got.shape}"
