# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/33226"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""auto_axes treats an array alike by keyword and by position."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))

with jax.set_mesh(mesh):
    x = jax.device_put(np.float32([1, 2]), P("a"))
    got = jax.sharding.auto_axes(lambda x, y: x + y, out_sharding=P("a"))(x, y=x)

np.testing.assert_array_equal(got, [2, 4], "wrong values")
