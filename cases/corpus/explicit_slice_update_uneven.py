# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.sharding.AxisType", "jax.set_mesh"]
# ///
"""Rows of an array on an Explicit axis can be set, however few they are, when out_sharding is given."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType
from jax.sharding import PartitionSpec as P

mesh = jax.make_mesh((2,), ("a",), axis_types=(AxisType.Explicit,))

with jax.set_mesh(mesh):
    x = jax.device_put(np.zeros(4, "float32"), P("a"))
    got = jax.jit(lambda x: x.at[0:3].set(1, out_sharding=P("a")))(x)

np.testing.assert_array_equal(got, [1, 1, 1, 0], err_msg="wrong values")
