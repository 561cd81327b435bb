# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""An export can be called with arguments on its devices, whether it uses them or not."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax import export
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
x = jax.device_put(np.float32([1]), NamedSharding(mesh, P()))
f = shard_map(lambda x: jnp.ones(1, "float32"), mesh=mesh, in_specs=P(), out_specs=P())

got = export.deserialize(export.export(jax.jit(f))(x).serialize()).call(x)

np.testing.assert_array_equal(got, [1], "wrong values")
