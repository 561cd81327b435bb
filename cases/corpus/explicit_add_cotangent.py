# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/2202f95151"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""The gradient of a replicated operand of a sum is replicated."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((4,), "float32"), NamedSharding(mesh, P("x")))
w = jax.device_put(np.ones((4,), "float32"), NamedSharding(mesh, P()))

with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    (got,) = jax.jit(jax.grad(lambda w, x: (w + x).sum())).trace(w, x).jaxpr.out_avals

assert "@x" not in str(got), f"the gradient is {got}"
