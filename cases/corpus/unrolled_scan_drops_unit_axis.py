# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.set_mesh"]
# ///
"""An unrolled scan keeps the Explicit axis of a dimension of size 1."""

import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:1], "x", axis_types=(AxisType.Explicit,))
x = jax.ShapeDtypeStruct((3, 1, 6), "float32", sharding=NamedSharding(mesh, P(None, "x")))
f = jax.jit(lambda x: lax.scan(lambda _, row: (None, jnp.sin(row)), None, x, unroll=2)[1])

with jax.set_mesh(mesh):
    f.lower(x)
