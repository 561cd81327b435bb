# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/2b3839d248"
# devices = 2
# ///
"""A custom_jvp rule that takes symbolic zeros works in a checked shard_map."""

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
g = jax.custom_jvp(lambda x: x)
g.defjvp(lambda xs, ts: (xs[0], ts[0]), symbolic_zeros=True)
f = shard_map(g, mesh=mesh, in_specs=P("x"), out_specs=P("x"))

jax.jit(jax.grad(lambda x: f(x).sum())).trace(np.ones(4, "float32"))
