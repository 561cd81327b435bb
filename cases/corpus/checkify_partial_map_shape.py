# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.set_mesh"]
# ///
"""checkify accepts a check in a partly manual shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import checkify
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]).reshape(2, 2), ("a", "b"))
f = jax.shard_map(jnp.log, mesh=mesh, in_specs=P("a"), out_specs=P("a"), axis_names={"a"})
x = jax.device_put(np.float32([1, 2]), NamedSharding(mesh, P("a")))

error, _ = jax.jit(checkify.checkify(f, checkify.nan_checks))(x)

assert error.get() is None, "a check has failed"
