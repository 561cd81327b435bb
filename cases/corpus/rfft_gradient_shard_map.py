# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""rfft has a gradient in a checked shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x")
f = jax.shard_map(lambda x: jnp.fft.rfft(x).real, mesh=mesh, in_specs=P("x"), out_specs=P("x"))
jax.eval_shape(jax.grad(lambda x: f(x).sum()), np.ones((2, 4), "float32"))
