# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""zeros_like of typed keys keeps their Explicit sharding, as it does for numbers."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

set_mesh = getattr(jax, "set_mesh", None) or jax.sharding.use_mesh
mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")
keys = jax.device_put(keys, NamedSharding(mesh, P("x")))

with set_mesh(mesh):
    got = jax.jit(jnp.zeros_like).trace(keys).jaxpr.out_avals[0].sharding.spec

assert got == P("x"), f"keys get {got}"
