# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh", "jax.lax.reduce_sum(out_sharding)", "jax.sharding.reshard"]
# ///
"""The gradient of a jit with unreduced out_shardings lowers."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, reshard
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((2, 3), "float32"), NamedSharding(mesh, P("x")))
partial_sums = jax.jit(
    lambda x: jax.lax.reduce_sum(x, (0,), out_sharding=P(unreduced={"x"})),
    out_shardings=NamedSharding(mesh, P(unreduced={"x"})),
)


def loss(x):
    return reshard(partial_sums(x), P()).sum()


with jax.set_mesh(mesh):
    jax.jit(jax.grad(loss)).lower(x)
