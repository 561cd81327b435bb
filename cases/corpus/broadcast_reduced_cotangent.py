# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/aa9e476a3f"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""A reduced value that is broadcast over its axis has an unreduced gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
w = jax.device_put(np.ones((4,), "float32"), NamedSharding(mesh, P(reduced={"x"})))
loss = lambda w: jax.lax.broadcast_in_dim(w, (6, 4), [1], out_sharding=P("x")).sum()

with jax.set_mesh(mesh):
    jax.jit(jax.grad(loss)).trace(w)
