# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""gcd takes a value for each device beside a constant."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
f = jax.shard_map(lambda x: jnp.gcd(x, 6), mesh=mesh, in_specs=P("x"), out_specs=P("x"))

jax.jit(f).trace(np.arange(4))
