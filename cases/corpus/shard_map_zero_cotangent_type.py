# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/bf11cd8abd"
# devices = 2
# ///
"""A shard_map has a gradient when a rule in its body gives no cotangent."""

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

mesh = Mesh(jax.devices()[:2], ("x",))
stop = jax.custom_vjp(lambda x: x)
stop.defvjp(lambda x: (x, None), lambda _, g: (None,))
f = shard_map(stop, mesh=mesh, in_specs=P("x"), out_specs=P("x"))

jax.jit(jax.grad(lambda x: f(x).sum())).trace(np.ones(4, "float32"))
