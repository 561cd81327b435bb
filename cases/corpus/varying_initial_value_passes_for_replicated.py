# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""A reduction whose initial value varies is not replicated."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
body = lambda: lax.reduce(jnp.zeros(2, "int32"), lax.axis_index("a"), lax.max, [0])
f = jax.jit(jax.shard_map(body, mesh=mesh, in_specs=(), out_specs=P()))

try:
    copies = {int(shard.data) for shard in f().addressable_shards}
except (TypeError, ValueError):
    copies = set()

assert len(copies) < 2, "the result passes for replicated, and its copies differ"
