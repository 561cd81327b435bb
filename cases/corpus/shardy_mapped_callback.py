# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/1237f5a86e"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""With Shardy on, a callback in a shard_map can have two results."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map

jax.config.update("jax_use_shardy_partitioner", True)
mesh = Mesh(jax.devices()[:2], ("x",))
body = lambda x: jax.pure_callback(lambda x: (x, x), (x, x), x)

jax.jit(shard_map(body, mesh=mesh, in_specs=P("x"), out_specs=P("x"))).lower(np.ones(4, "float32"))
