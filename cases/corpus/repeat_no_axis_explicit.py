# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/51d6376a7b"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""repeat with no axis takes an unsharded array under an Explicit mesh."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))

with jax.set_mesh(mesh):
    got = jnp.repeat(jnp.arange(2, dtype="int32"), 2)

np.testing.assert_array_equal(got, [0, 0, 1, 1], err_msg="wrong values")
