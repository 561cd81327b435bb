# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""Stacking unreduced arrays keeps their values, or is refused."""

import contextlib
import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((4, 2), "float32"), NamedSharding(mesh, P("x")))


@jax.jit
def f(x):
    y = jnp.dot(x.T, x, out_sharding=P(unreduced={"x"}))
    return jax.sharding.reshard(jnp.stack([y, y.T]).sum(0), P())


with jax.set_mesh(mesh), contextlib.suppress(NotImplementedError):
    np.testing.assert_array_equal(f(x), np.full((2, 2), 8))
