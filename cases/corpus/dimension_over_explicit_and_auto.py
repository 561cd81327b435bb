# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/35009ab76d9090a0d07b921bdb3a4e8fa8247f01"
# devices = 4
# api = ["jax.shard_map"]
# ///
"""One dimension can be split over an Explicit and an Auto axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

types = (AxisType.Explicit, AxisType.Auto)
mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"), axis_types=types)
x = jax.device_put(np.ones(4), NamedSharding(mesh, P(("x", "y"))))
np.testing.assert_array_equal(jax.jit(lambda x: x * 2)(x), np.full(4, 2))
