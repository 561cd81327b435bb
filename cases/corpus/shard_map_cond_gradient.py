# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""A cond on a shared predicate has a gradient in a checked shard_map."""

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
body = lambda x, w: jax.lax.cond(w[0] > 0, lambda: jnp.sin(x), lambda: x * w)
f = shard_map(body, mesh=mesh, in_specs=(P("x"), P()), out_specs=P("x"))

jax.jit(jax.grad(lambda x, w: f(x, w).sum(), (0, 1))).trace(np.ones(4, "float32"), np.ones(2, "float32"))
