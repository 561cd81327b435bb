# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh", "jax.lax.reduce_sum(out_sharding)", "jax.sharding.reshard"]
# ///
"""Integer division of an unreduced array divides its sum, or is refused."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, reshard
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((2, 1), "int32"), NamedSharding(mesh, P("x")))
divisor = jax.device_put(np.int32([2]), NamedSharding(mesh, P(reduced={"x"})))


@jax.jit
def divided_sum(x, divisor):
    pending = jax.lax.reduce_sum(x, (0,), out_sharding=P(unreduced={"x"}))
    return reshard(jax.lax.div(pending, divisor), P())


with jax.set_mesh(mesh):
    try:
        got = divided_sum(x, divisor)
    except Exception as error:
        if "unreduced" not in str(error).lower():
            raise
        sys.exit(0)  # A refusal is right too.

np.testing.assert_array_equal(got, [1], err_msg="wrong values")
