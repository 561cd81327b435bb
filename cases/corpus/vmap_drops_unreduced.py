# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/14ce7f2832"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""Under vmap, the gradient of a reduced weight is unreduced."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((3, 6, 4), "float32"), NamedSharding(mesh, P(None, "x")))
w = jax.device_put(np.ones((4,), "float32"), NamedSharding(mesh, P(reduced={"x"})))

with jax.set_mesh(mesh):
    jax.jit(jax.vmap(jax.grad(lambda x, w: jnp.dot(x, w).sum(), 1), (0, None))).trace(x, w)
