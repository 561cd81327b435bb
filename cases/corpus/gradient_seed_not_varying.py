# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/0f067c54a54f7896c32acd705a83144a5f956b90"
# devices = 2
# ///
"""grad works on each block of a shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    from jax import shard_map
else:
    from jax.experimental.shard_map import shard_map

mesh = Mesh(jax.devices()[:2], "x")
f = jax.grad(lambda x: (x**2).sum())
np.testing.assert_array_equal(shard_map(f, mesh=mesh, in_specs=P("x"), out_specs=P("x"))(jnp.ones(2)), [2, 2])
