# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/1b53ea1be1"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""Complex numbers on an Explicit axis can be viewed as floats."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((4, 4), "complex64"), NamedSharding(mesh, P("x")))

with jax.set_mesh(mesh):
    jax.jit(lambda x: x.view("float32")).trace(x)
