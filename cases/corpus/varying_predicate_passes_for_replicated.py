# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""shard_map knows that a cond differs between devices when its predicate does."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
body = lambda x: jax.lax.cond(x[0] > 0, lambda: 1.0, lambda: 2.0)
f = jax.jit(jax.shard_map(body, mesh=mesh, in_specs=P("x"), out_specs=P()))

try:
    got = f(np.float32([1, -1]))
except ValueError:
    pass
else:
    raise AssertionError(f"a result that varies passes for replicated: {got}")
