# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/3816b4f98e"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""Under a mesh of Explicit axes, an array that is not split can be updated."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
from jax.sharding import AxisType, Mesh

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))

with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    jax.jit(lambda: jnp.zeros((4, 4)).at[::2, ::2].set(1)).trace()
