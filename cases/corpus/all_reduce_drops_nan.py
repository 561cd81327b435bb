# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# platforms = ["cpu"]
# ///
"""The maximum of an array that holds a NaN is NaN, wherever its shards lie."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))

for values in ([1, np.nan], [np.nan, 1]):
    x = jax.device_put(np.float32(values), NamedSharding(mesh, P("a")))
    assert np.isnan(jnp.max(x)), "the NaN is lost"
