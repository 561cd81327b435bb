# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/31798"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""A convolution of a batch on an Explicit axis has a gradient for its kernel."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))

with jax.set_mesh(mesh):
    x = jax.device_put(np.ones((2, 1, 6), "float32"), P("a"))
    got = jax.grad(lambda w: lax.conv(x, w, [1], "VALID").sum())(np.ones((1, 1, 3), "float32"))

np.testing.assert_array_equal(got, [[[8, 8, 8]]], "wrong values")
