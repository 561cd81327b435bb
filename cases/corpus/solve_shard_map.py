# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/a06e9e3b2d"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""solve takes a matrix for each device beside a constant right-hand side."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
body = lambda a: jnp.linalg.solve(a, jnp.ones(4, "float32"))

jax.jit(jax.shard_map(body, mesh=mesh, in_specs=P("x"), out_specs=P("x"))).trace(np.ones((8, 4), "float32"))
