# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/26887"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""checkify's index checks accept a lookup in a shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import checkify
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
f = jax.shard_map(lambda x: x[jnp.argsort(x)], mesh=mesh, in_specs=P("a"), out_specs=P("a"))

error, _ = jax.jit(checkify.checkify(f, checkify.index_checks))(np.float32([1, 2, 3, 4]))

assert error.get() is None, "a check has failed"
