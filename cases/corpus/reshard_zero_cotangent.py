# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/caaad6e001"
# devices = 2
# api = ["jax.set_mesh", "jax.sharding.reshard"]
# ///
"""The gradient through reshard is zero when a rule after it gives no cotangent."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, reshard
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))


@jax.custom_vjp
def block_gradient(x):
    return x


block_gradient.defvjp(lambda x: (x, None), lambda _, cotangent: (None,))


def loss(x):
    return block_gradient(reshard(x, P("x"))).sum()


with jax.set_mesh(mesh):
    got = jax.jit(jax.grad(loss))(jnp.ones(2, "float32"))

np.testing.assert_array_equal(got, [0, 0], err_msg="wrong values")
