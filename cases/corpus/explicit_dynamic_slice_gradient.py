# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/a8fb0e01f8"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""A dynamic slice of each row has a gradient when the rows are split over an Explicit axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((6, 4), "float32"), NamedSharding(mesh, P("x")))

with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    jax.jit(jax.grad(lambda x: jax.lax.dynamic_slice_in_dim(x, np.int32(1), 2, 1).sum())).trace(x)
