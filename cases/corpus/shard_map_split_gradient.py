# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/4efd7828b0"
# devices = 2
# ///
"""A shard_map that uses one part of a split has a gradient."""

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

mesh = Mesh(jax.devices()[:2], ("x",))
f = shard_map(lambda x: jnp.split(x, 2)[0], mesh=mesh, in_specs=P("x"), out_specs=P("x"))

jax.jit(jax.grad(lambda x: f(x).sum())).trace(np.ones(8, "float32"))
