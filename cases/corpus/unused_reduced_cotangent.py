# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/12462e0520"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""The cotangent of a reduced value is unreduced, even if the value is not used."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones(4, "float32"), NamedSharding(mesh, P(reduced={"x"})))

with jax.set_mesh(mesh):
    (got,) = jax.jit(jax.grad(lambda x: 1.0)).trace(x).jaxpr.out_avals
    assert "{U:x}" in str(got), f"the gradient is {got}"
