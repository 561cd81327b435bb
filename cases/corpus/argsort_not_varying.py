# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""shard_map knows that the argsort of each block differs between devices."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
f = jax.jit(jax.shard_map(jnp.argsort, mesh=mesh, in_specs=P("x"), out_specs=P()))

try:
    got = f(np.float32([1, 2, 4, 3]))
except ValueError:
    pass
else:
    raise AssertionError(f"a result that differs between devices passes for replicated: {got}")
