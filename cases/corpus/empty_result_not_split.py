# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/35013"
# devices = 2
# ///
"""An empty result of a jit can be split, and its shards have the shape that its sharding gives."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

rows = NamedSharding(Mesh(jax.devices()[:2], "a"), P("a"))

y = jax.jit(lambda x: x, out_shardings=rows)(np.ones((2, 0), "float32"))

shapes = [shard.data.shape for shard in y.addressable_shards]
assert shapes == [(1, 0), (1, 0)], f"the devices hold shards of the shapes {shapes}"
