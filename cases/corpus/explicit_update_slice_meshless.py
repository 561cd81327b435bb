# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""Under a mesh of Explicit axes, a replicated array can update a slice of a NumPy array."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
update = jax.device_put(np.ones((2,), "float32"), NamedSharding(mesh, P()))

with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    jax.jit(lambda x, update: jax.lax.dynamic_update_slice(x, update, [1])).trace(
        np.ones(4, "float32"), update
    )
