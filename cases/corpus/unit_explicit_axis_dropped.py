# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/8677c149eafd88ee19e362faeead0f528e6c8ff1"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""On a mixed mesh, the type of a result keeps an Explicit axis of size 1."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh([jax.devices()[:2]], ("a", "b"), axis_types=(AxisType.Explicit, AxisType.Auto))

with jax.set_mesh(mesh):
    got = jax.typeof(jax.jit(lambda: jnp.ones((2, 2), out_sharding=P("a", None)))()).sharding.spec

assert got == P("a", None), f"the type of the result has {got}"
