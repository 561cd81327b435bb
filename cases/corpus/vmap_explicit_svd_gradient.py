# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""svd can be vmapped over an Explicit axis, with a gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
x = jax.ShapeDtypeStruct((2, 4, 4), "float32", sharding=NamedSharding(mesh, P("x")))
f = jax.vmap(lambda x: jnp.linalg.svd(x, full_matrices=False)[1])

with jax.set_mesh(mesh):
    jax.eval_shape(jax.grad(lambda x: f(x).sum()), x)
