# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/7f5d08bbe4"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""In a shard_map, full_like takes a fill value that differs between devices."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
f = jax.shard_map(lambda x: jnp.full_like(x, x[0]), mesh=mesh, in_specs=P("x"), out_specs=P("x"))

jax.jit(f).trace(np.ones(4, "float32"))
