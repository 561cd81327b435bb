# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""vmap of a clamp over its lower bound keeps the Explicit axis of the batch."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
low = jax.device_put(np.ones((6, 4), "float32"), NamedSharding(mesh, P("x")))
x = jax.device_put(np.ones((4,), "float32"), NamedSharding(mesh, P()))

with jax.set_mesh(mesh):
    (got,) = jax.jit(jax.vmap(jax.lax.clamp, (0, None, None))).trace(low, x, x).jaxpr.out_avals

assert "@x" in str(got), f"the result is {got}"
