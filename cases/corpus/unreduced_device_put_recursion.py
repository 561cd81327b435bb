# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh", "jax.lax.reduce_sum(out_sharding)", "jax.sharding.reshard"]
# ///
"""Under jit, device_put of an unreduced array to a replicated sharding lowers, or is refused."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((2, 3), "float32"), NamedSharding(mesh, P("x")))


def replicate(pending):
    return jax.device_put(pending, NamedSharding(mesh, P()))


with jax.set_mesh(mesh):
    pending = jax.jit(lambda x: jax.lax.reduce_sum(x, (0,), out_sharding=P(unreduced={"x"})))(x)
    try:
        jax.jit(replicate).lower(pending)
    except NotImplementedError:
        sys.exit(0)  # A refusal is right too.
