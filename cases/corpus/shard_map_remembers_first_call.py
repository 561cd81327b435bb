# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.set_mesh"]
# ///
"""A shard_map that names no mesh takes the current one at each call."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import jax.numpy as jnp
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
larger = Mesh(jax.devices()[:4], ("x",), axis_types=(AxisType.Explicit,))
f = jax.shard_map(lambda: jnp.ones(1), in_specs=(), out_specs=P("x"))

with jax.set_mesh(mesh):
    assert jax.eval_shape(lambda: f()).shape == (2,), "the first shape is wrong"
with jax.set_mesh(larger):
    assert jax.eval_shape(lambda: f()).shape == (4,), "the second shape is wrong"
