# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced", "jax.sharding.reshard"]
# ///
"""Partial sums that a scan accumulates from an unreduced start are summed once, at the end."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, reshard
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
values = np.arange(12, dtype="float32").reshape(3, 2, 2)
xs = jax.device_put(values, NamedSharding(mesh, P(None, "x")))


def gram(x):
    return jnp.einsum("bi,bj->ij", x, x, out_sharding=P(unreduced={"x"}))


@jax.jit
def total(xs):
    pending, _ = jax.lax.scan(lambda carry, x: (carry + gram(x), None), gram(xs[0]), xs[1:])
    return reshard(pending, P())


with jax.set_mesh(mesh):
    got = total(xs)

np.testing.assert_array_equal(got, np.einsum("nbi,nbj->ij", values, values), err_msg="wrong values")
