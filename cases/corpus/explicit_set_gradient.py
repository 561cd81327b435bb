# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""Setting columns has a gradient when the rows are split over an Explicit axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((4, 4), "float32"), NamedSharding(mesh, P("x")))

with jax.set_mesh(mesh):
    jax.jit(jax.grad(lambda x: x.at[:, np.array([2, 0])].set(np.ones(2, "float32")).sum())).trace(x)
