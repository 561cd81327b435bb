# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""psum works over a vmapped axis that is sharded over an Explicit one."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

set_mesh = getattr(jax, "set_mesh", None) or jax.sharding.use_mesh
mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((2, 3), "float32"), NamedSharding(mesh, P("x")))
f = jax.jit(jax.vmap(lambda x: jax.lax.psum(x, "i"), axis_name="i"))

with set_mesh(mesh):
    lowered = f.lower(x)

assert lowered.out_info.shape == (2, 3), f"the result has shape {lowered.out_info.shape}"
