# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/0422b1a7f7"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""jnp.array gives the unreduced axes that out_sharding asks for."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
f = jax.jit(lambda: jnp.array(np.ones(4, "float32"), out_sharding=P(unreduced={"x"})))

with jax.set_mesh(mesh):
    (got,) = f.trace().jaxpr.out_avals
    assert got.sharding.spec.unreduced == {"x"}, f"it gives {got}"
