# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/8b3abde290"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""Under vmap over an Explicit axis, a value that is used twice has a gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((6, 4), "float32"), NamedSharding(mesh, P("x")))
loss = lambda x, w: jnp.sin(x * w).sum() + (x + w).sum() + w.sum()

with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    jax.jit(jax.vmap(jax.grad(loss, 1), (0, None))).trace(x, jnp.ones(4, "float32"))
