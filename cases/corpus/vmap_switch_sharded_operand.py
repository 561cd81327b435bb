# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""vmap of switch takes an operand that is sharded along another dimension."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
x = jax.ShapeDtypeStruct((3, 4), "float32", sharding=NamedSharding(mesh, P(None, "x")))
f = jax.vmap(lambda index, row: lax.switch(index, [jnp.sin, jnp.cos], row))

with jax.set_mesh(mesh):
    jax.eval_shape(f, jnp.zeros(3, "int32"), x)
