# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/e20b3a4e34f211a3a7d2905b730cc282dbe2c170"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""lax.map takes a batch size that leaves a remainder, on an Explicit mesh."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    x = jax.device_put(np.ones((5, 2, 4), "float32"), NamedSharding(mesh, P(None, "x")))
    np.testing.assert_array_equal(lax.map(lambda row: row.sum(-1), x, batch_size=2), np.full((5, 2), 4))
