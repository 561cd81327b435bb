# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""A scan whose carry starts unmapped can be vmapped over an Explicit axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))


def f(x):
    return lax.scan(lambda v, _: ((v[0], v[0]), v), (x, np.float32([-1])), length=3)[1][1][-1]


with jax.set_mesh(mesh):
    got = jax.jit(jax.vmap(f))(jax.device_put(np.float32([[1], [2]]), P("a")))

np.testing.assert_array_equal(got, [[1], [2]], "wrong values")
