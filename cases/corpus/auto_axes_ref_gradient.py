# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.new_ref"]
# ///
"""A function that uses a ref has a gradient under auto_axes."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
x = jax.ShapeDtypeStruct((4,), "float32", sharding=NamedSharding(mesh, P("x")))


def through_a_ref(x):
    ref = jax.new_ref(x)
    ref[...] = jax.jit(lambda: jnp.sin(ref[...]) + jnp.array([0.0], "float32")[0])()
    return ref[...]


f = jax.sharding.auto_axes(through_a_ref, out_sharding=P("x"))
with jax.set_mesh(mesh):
    jax.jit(lambda x: jax.vjp(f, x)[1](x)).trace(x)
