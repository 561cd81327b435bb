# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""sqrtm can be traced on each block of a checked shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x")
f = lambda block: jax.scipy.linalg.sqrtm(block)
jax.eval_shape(jax.shard_map(f, mesh=mesh, in_specs=P("x"), out_specs=P("x")), np.ones((8, 4), "float32"))
