# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/41220ca588"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""A reshape can split a dimension between two of size 1, beside one on an Explicit axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((4, 1, 6, 1, 4), "float32"), NamedSharding(mesh, P("x")))

with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    jax.jit(lambda x: x.reshape(4, 1, 2, 3, 1, 4)).trace(x)
