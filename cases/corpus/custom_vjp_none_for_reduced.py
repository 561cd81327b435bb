# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/02007235bb"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""In a shard_map, a custom_vjp that gives None for a reduced argument yields an unreduced zero."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
reduced = P(reduced={"x"})
x = jax.device_put(np.ones(2, "float32"), NamedSharding(mesh, reduced))


@jax.custom_vjp
def block_gradient(x):
    return x


block_gradient.defvjp(lambda x: (x, None), lambda _, cotangent: (None,))


def loss(x):
    return jax.shard_map(block_gradient, in_specs=reduced, out_specs=reduced)(x).sum()


with jax.set_mesh(mesh):
    got = jax.jit(jax.grad(loss))(x)

assert got.sharding.spec.unreduced == {"x"}, f"the gradient has the spec {got.sharding.spec}"
