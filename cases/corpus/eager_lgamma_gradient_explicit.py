# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""lgamma has an eager gradient on an Explicit axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))

with jax.set_mesh(mesh):
    got = jax.grad(lambda x: lax.lgamma(x).sum())(jax.device_put(np.float32([1, 1]), P("a")))

np.testing.assert_allclose(got, -np.euler_gamma, 1e-4, err_msg="wrong values")
