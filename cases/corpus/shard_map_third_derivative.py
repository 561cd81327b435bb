# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""A shard_map whose body takes a gradient has a second derivative."""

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
body = lambda x, w: jax.grad(lambda w: jnp.sin(x * w).sum())(w) * x
grad = lambda f: jax.grad(lambda x, w: f(x, w).sum(), (0, 1))
first = grad(shard_map(body, mesh=mesh, in_specs=(P("x"), P()), out_specs=P("x")))

jax.jit(grad(lambda x, w: first(x, w)[0])).trace(np.ones(4, "float32"), np.ones(2, "float32"))
