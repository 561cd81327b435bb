# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""A matrix product gives the reduced axes that out_sharding asks for."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((4, 4), "float32"), NamedSharding(mesh, P("x")))
f = jax.jit(lambda x: jnp.matmul(x.T, x, out_sharding=P(reduced={"x"})))

with jax.set_mesh(mesh):
    (got,) = f.trace(x).jaxpr.out_avals
    assert got.sharding.spec.reduced == {"x"}, f"it gives {got}"
