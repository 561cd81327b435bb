# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""Rounding an unreduced value rounds its sum, unless it is refused."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.float32([0.75, 0.75]), NamedSharding(mesh, P("x")))


@jax.jit
def f(x):
    return jax.sharding.reshard(jnp.dot(x, x, out_sharding=P(unreduced={"x"})).astype("int32"), P())


with jax.set_mesh(mesh):
    try:
        f.trace(x)
    except Exception as refusal:
        print(refusal)
    else:
        assert f(x) == 1, f"1.125 is rounded to {f(x)}"
