# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.set_mesh"]
# ///
"""auto_axes gives its result the out_sharding asked for when the axes that it names are already Auto."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"), axis_types=(AxisType.Auto, AxisType.Explicit))
double = jax.sharding.auto_axes(lambda x: x * 2, axes="x", out_sharding=P("y"))

with jax.set_mesh(mesh):
    got = jax.jit(double)(np.arange(4, dtype="float32"))

spec = jax.typeof(got).sharding.spec
assert spec == P("y"), f"the result has the spec {spec}"
