# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 3
# api = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced", "jax.sharding.reshard"]
# ///
"""A lookup in a reduced table by sharded indices has a gradient, or is refused."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:3]), ("a",), axis_types=(AxisType.Explicit,))


def f(x, i):
    return jax.sharding.reshard(x, P(None, reduced={"a"})).at[i].get(mode="clip", out_sharding=P()).sum()


with jax.set_mesh(mesh):
    x, i = jax.device_put(np.float32([1]), P()), jax.device_put(np.zeros((3, 1), "int32"), P("a"))
    try:
        got = jax.jit(jax.grad(f))(x, i)
    except Exception as error:
        if "reduced axes" not in str(error):
            raise
    else:
        np.testing.assert_array_equal(got, [3], "wrong values")
