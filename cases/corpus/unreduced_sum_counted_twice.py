# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/46f9bebc87"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""The gradient of the sum of w + w is 2, for a reduced w too."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
w = jax.device_put(np.ones((2,), "float32"), NamedSharding(mesh, P(reduced={"x"})))

with jax.set_mesh(mesh):
    got = jax.sharding.reshard(jax.jit(jax.grad(lambda w: (w + w).sum()))(w), P())

np.testing.assert_array_equal(got, [2, 2])
