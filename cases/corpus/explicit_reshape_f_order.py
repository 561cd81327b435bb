# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/543cbac4e3"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""A reshape in Fortran order gives the spec that out_sharding asks for."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((16,), "float32"), NamedSharding(mesh, P("x")))

with jax.set_mesh(mesh):
    (got,) = (
        jax.jit(lambda x: jnp.reshape(x, (4, 4), "F", out_sharding=P(None, "x"))).trace(x).jaxpr.out_avals
    )

assert got.sharding.spec == P(None, "x"), f"it gives {got}"
