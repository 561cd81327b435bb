# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/9a3e94dec5"
# devices = 2
# ///
"""A checked shard_map takes a while loop."""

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
body = lambda x: jax.lax.while_loop(lambda y: y.sum() < 9, jnp.exp, x)

jax.jit(shard_map(body, mesh=mesh, in_specs=P("x"), out_specs=P("x"))).trace(np.ones(4, "float32"))
