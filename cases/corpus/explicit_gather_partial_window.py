# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""A gather of a window from an array on an Explicit axis is right, or is refused in words."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))
numbers = lax.GatherDimensionNumbers((0, 1), (), (1,))

with jax.set_mesh(mesh):
    x = jax.device_put(np.float32([[1], [2]]), P("a"))
    try:
        got = lax.gather(x, np.int32([0]), numbers, (1, 1), mode="clip")
    except Exception as error:
        if isinstance(error, AssertionError):
            raise
    else:
        np.testing.assert_array_equal(got, [[1]], "wrong values")
