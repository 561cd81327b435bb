# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/7ca50844f3d66ab2b158e22b76fcc62e4406f867"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""A reshape that adds dimensions of size 1 keeps the sharding."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    x = jax.device_put(np.ones((4, 8)), NamedSharding(mesh, P(None, "x")))
    spec = x.reshape(4, 1, 1, 8).sharding.spec
    assert spec == P(None, None, None, "x"), f"the spec became {spec}"
    y = jax.device_put(np.ones((4, 8)), NamedSharding(mesh, P("x")))
    np.testing.assert_array_equal(y.reshape(4, 4, 2, 1, 1), np.ones((4, 4, 2, 1, 1)))
