# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh", "jax.lax.reduce_sum(out_sharding)", "jax.numpy.sum(out_sharding)"]
# ///
"""A sum of an unreduced array with out_sharding=P() is no longer unreduced."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((2, 3), "float32"), NamedSharding(mesh, P("x")))


@jax.jit
def total(x):
    pending = jax.lax.reduce_sum(x, (0,), out_sharding=P(unreduced={"x"}))
    return jnp.sum(pending, out_sharding=P())


with jax.set_mesh(mesh):
    got = total(x)

assert not got.sharding.spec.unreduced, "the sum is still unreduced"
