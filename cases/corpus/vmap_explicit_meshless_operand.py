# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""vmap of a switch works on indices that are split over an Explicit axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.int32([0, 1]), NamedSharding(mesh, P("x")))
f = jax.vmap(lambda i, w: jax.lax.switch(i, [jnp.sin, jnp.cos], w), (0, None))

with jax.set_mesh(mesh):
    jax.jit(f).trace(x, np.ones(4, "float32"))
