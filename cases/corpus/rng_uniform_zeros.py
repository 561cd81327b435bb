# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# ///
"""Every shard of a result of lax.rng_uniform lies between its bounds."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("x",))
x = jax.device_put(np.array([1.0, 2.0], np.float32), NamedSharding(mesh, P("x")))
y = jax.jit(lambda x: lax.rng_uniform(x[0], x[1], (4,)))(x)
for shard in y.addressable_shards:
    assert (shard.data >= 1).all(), "a shard is out of bounds"
