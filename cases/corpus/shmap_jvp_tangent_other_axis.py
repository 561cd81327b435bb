# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.set_mesh"]
# ///
"""The jvp of a shard_map is right, or is refused, when the tangent is split over another Explicit axis."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
double = jax.shard_map(lambda x: x * 2, mesh=mesh, in_specs=P("x"), out_specs=P("x"))
values = np.arange(4, dtype="float32")
primal = jax.device_put(values, NamedSharding(mesh, P("x")))
tangent = jax.device_put(values, NamedSharding(mesh, P("y")))


@jax.jit
def derivative(primal, tangent):
    return jax.jvp(double, (primal,), (tangent,))[1]


with jax.set_mesh(mesh):
    try:
        got = derivative(primal, tangent)
    except (TypeError, ValueError):
        sys.exit(0)  # A refusal is right too.

np.testing.assert_array_equal(got, 2 * values, err_msg="wrong values")
