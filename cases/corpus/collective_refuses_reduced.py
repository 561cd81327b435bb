# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/0b986900cd"
# devices = 4
# api = ["jax.lax.pcast"]
# ///
"""psum over one axis takes a value that is reduced over another."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
spec = P("x", reduced={"y"})
x = jax.device_put(np.ones(4, "float32"), NamedSharding(mesh, spec))

with jax.set_mesh(mesh):
    jax.jit(jax.shard_map(lambda x: jax.lax.psum(x, "x"), out_specs=spec)).trace(x)
