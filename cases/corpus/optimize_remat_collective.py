# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/bddb877c21"
# devices = 2
# api = ["jax.custom_vjp.defvjp(optimize_remat)"]
# ///
"""A forward rule that may be run again can hold a collective."""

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
g = jax.custom_vjp(lambda x: x)
g.defvjp(lambda x: (x + 0 * jax.lax.psum(x, "x"), None), lambda _, ct: (ct,), optimize_remat=True)
f = shard_map(g, mesh=mesh, in_specs=P("x"), out_specs=P("x"))

jax.jit(jax.grad(lambda x: f(x).sum())).trace(np.ones(4, "float32"))
