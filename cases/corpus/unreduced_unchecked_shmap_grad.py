# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""The gradient through an unchecked shard_map with an unreduced result is that of the sum."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, reshard
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.float32([1, 2]), NamedSharding(mesh, P("x")))
parts = jax.shard_map(lambda x: x, in_specs=P("x"), out_specs=P(unreduced={"x"}), check_vma=False)


def total(x):
    return reshard(parts(x), P()).sum()


with jax.set_mesh(mesh):
    try:
        control = jax.jit(total)(x)
    except ValueError as error:
        if "unreduced" not in str(error):
            raise
        print("this release has no unreduced results in an unchecked shard_map")
        sys.exit(77)
    np.testing.assert_array_equal(control, 3, err_msg="the control is wrong")
    got = jax.jit(jax.grad(total))(x)

np.testing.assert_array_equal(got, [1, 1], err_msg="wrong values")
