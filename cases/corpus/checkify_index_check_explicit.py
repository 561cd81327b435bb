# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""checkify's index checks accept a lookup on an Explicit axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import checkify
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))
f = jax.vmap(lambda y: jnp.full(3, y)[9 * (y < 0)])

with jax.set_mesh(mesh):
    x = jax.device_put(np.float32([1, 2, 3, 4]), P("a"))
    error, _ = jax.jit(checkify.checkify(f, checkify.index_checks))(x)

assert error.get() is None, "a check has failed"
