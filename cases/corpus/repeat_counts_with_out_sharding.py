# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/056ee32a6bf408dae25030dec3f026c99d240127"
# devices = 2
# api = ["jax.sharding.AxisType", "jax.numpy.repeat(out_sharding)"]
# ///
"""repeat takes an array of counts together with out_sharding."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    got = jnp.repeat(jnp.arange(2), jnp.array([1, 3]), total_repeat_length=4, out_sharding=P("x"))
    np.testing.assert_array_equal(got, [0, 1, 1, 1])
