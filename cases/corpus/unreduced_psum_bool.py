# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""psum counts unreduced booleans, as it counts varying ones."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones(2, bool), NamedSharding(mesh, P("x")))


def count(x):
    return jax.lax.psum(jax.lax.pcast(x, "x", to="unreduced"), "x")


with jax.set_mesh(mesh):
    got = jax.jit(jax.shard_map(count, in_specs=P("x"), out_specs=P()))(x)

np.testing.assert_array_equal(got, [2], err_msg="wrong values")
