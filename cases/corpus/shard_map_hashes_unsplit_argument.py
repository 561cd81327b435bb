# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""A shard_map takes an array whose spec is None."""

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
f = shard_map(lambda x: x, mesh=mesh, in_specs=(None,), out_specs=P("x"))

np.testing.assert_array_equal(f(jnp.arange(2)), [0, 1, 0, 1])
