# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/d585311bed"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""Rows on an Explicit axis can be multiplied by a NumPy vector, which has a gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((6, 4), "float32"), NamedSharding(mesh, P("x")))

with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    jax.jit(jax.grad(lambda w, x: jnp.dot(x, w).sum())).trace(np.ones(4, "float32"), x)
