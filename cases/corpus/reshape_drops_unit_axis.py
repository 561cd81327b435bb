# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/39309"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""A reshape keeps an Explicit axis of size 1 on a dimension that it leaves alone."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]).reshape(1, 2), ("a", "b"), axis_types=2 * (AxisType.Explicit,))

with jax.set_mesh(mesh):
    got = jax.typeof(jax.device_put(np.ones((1, 8), "float32"), P("a", "b")).reshape(1, 2, 4))

assert got.sharding.spec == P("a", "b", None), f"the result is {got}"
