# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/2a576d797c"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""A loop whose carry is reduced has a gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, reshard
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
reduced = P(reduced={"x"})
x = jax.device_put(np.ones(2, "float32"), NamedSharding(mesh, P("x")))
start = jax.device_put(np.ones(2, "float32"), NamedSharding(mesh, reduced))


def loss(x, start, replace):
    def step(_, carry):
        return jax.lax.cond(replace, lambda: (reshard(x, reduced), reshard(x, reduced)), lambda: carry)

    first, _ = jax.lax.fori_loop(0, 3, step, (start, start))
    return reshard(first, P("x")).sum()


with jax.set_mesh(mesh):
    got = jax.jit(jax.grad(loss))(x, start, True)

np.testing.assert_array_equal(got, [1, 1], err_msg="wrong values")
