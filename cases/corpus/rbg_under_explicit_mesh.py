# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/0d099df3ed7ad182c08c40df009999c00167c464"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""An rbg key can be drawn from while a mesh of Explicit axes is current."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
from jax.sharding import AxisType, Mesh

set_mesh = getattr(jax, "set_mesh", None) or jax.sharding.use_mesh
mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))

with set_mesh(mesh):
    got = jax.random.bits(jax.random.key(0, impl="rbg"), (4,))

assert got.shape == (4,), f"the result has shape {got.shape}"
