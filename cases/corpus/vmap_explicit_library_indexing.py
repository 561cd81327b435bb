# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""vmap of solve works on matrices that are split over an Explicit axis, with a shared right-hand side."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((6, 4, 4), "float32"), NamedSharding(mesh, P("x")))

with jax.set_mesh(mesh):
    jax.jit(jax.vmap(lambda a: jnp.linalg.solve(a, jnp.ones(4, "float32")))).trace(x)
