# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""A scan that closes over a reduced weight has a gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((6, 4), "float32"), NamedSharding(mesh, P("x")))
w = jax.device_put(np.ones((4, 4), "float32"), NamedSharding(mesh, P(reduced={"x"})))
loss = lambda w, x: jax.lax.scan(lambda y, _: (jnp.dot(y, w), ()), x, length=2)[0].sum()

with jax.set_mesh(mesh):
    jax.jit(jax.grad(loss)).trace(w, x)
