# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/openxla/shardy/commit/2fffc22e076928b15f7f640a8b3d5fc2b72eb76c"
# devices = 4
# api = ["jax.set_mesh", "jax.lax.reduce_sum(out_sharding)", "jax.sharding.reshard"]
# ///
"""One reshard can finish the sums of one axis and make another axis unreduced, or is refused."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, reshard
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
values = np.arange(8, dtype="float32").reshape(2, 2, 2)
x = jax.device_put(values, NamedSharding(mesh, P("x", "y")))


@jax.jit
def swap(x):
    pending = jax.lax.reduce_sum(x, (1,), out_sharding=P("x", None, unreduced={"y"}))
    return reshard(pending, P(None, None, unreduced={"x"}))


with jax.set_mesh(mesh):
    try:
        pending = swap(x)
    except NotImplementedError:
        sys.exit(0)  # A refusal is right too.
    got = reshard(pending, P())

np.testing.assert_array_equal(got, values.sum(1), err_msg="wrong values")
