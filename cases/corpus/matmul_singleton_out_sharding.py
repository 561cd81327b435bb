# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/085710a88c"
# devices = 2
# api = ["jax.set_mesh", "jax.numpy.matmul(out_sharding)"]
# ///
"""matmul gives the out_sharding asked for when a batch dimension of size 1 is on an Explicit axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:2], (1, 2)), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
left = jax.device_put(np.ones((1, 1, 4), "float32"), NamedSharding(mesh, P("x", None, "y")))
right = jax.device_put(np.ones((1, 4, 2), "float32"), NamedSharding(mesh, P("x", "y", None)))

with jax.set_mesh(mesh):
    got = jnp.matmul(left, right, out_sharding=P("x", None, None))

assert got.sharding.spec == P("x", None, None), f"the product has the spec {got.sharding.spec}"
