# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/f59e61a2cff82c9895aab75221719002be7c17e1"
# devices = 2
# api = ["jax.sharding.AxisType", "jax.sharding.auto_axes(out_sharding)"]
# ///
"""A scan whose body uses auto_axes has a gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))


def power(w):
    step = jax.sharding.auto_axes(lambda x: w * x, out_sharding=P())
    return lax.scan(lambda x, _: (step(x), None), 2.0, length=3)[0]


with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    np.testing.assert_array_equal(jax.jit(jax.grad(power))(1.0), 6.0)
