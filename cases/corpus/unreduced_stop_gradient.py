# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh", "jax.lax.reduce_sum(out_sharding)", "jax.sharding.reshard"]
# ///
"""stop_gradient keeps the value of an unreduced array."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, reshard
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((2, 3), "float32"), NamedSharding(mesh, P("x")))


@jax.jit
def total(x):
    pending = jax.lax.reduce_sum(x, (0,), out_sharding=P(unreduced={"x"}))
    return reshard(jax.lax.stop_gradient(pending), P())


with jax.set_mesh(mesh):
    got = total(x)

np.testing.assert_array_equal(got, [2, 2, 2], err_msg="wrong values")
