# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/4c2c6a2b3cbb4b2149b275527a66477784016788"
# devices = 2
# ///
"""argmax works on the blocks of a shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    from jax import shard_map
else:
    from jax.experimental.shard_map import shard_map

mesh = Mesh(jax.devices()[:2], "x")
x = np.arange(8.0).reshape(2, 4)
got = shard_map(lambda block: block.argmax(1), mesh=mesh, in_specs=P("x"), out_specs=P("x"))(x)
np.testing.assert_array_equal(got, [3, 3])
