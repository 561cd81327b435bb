# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/bc63996370"
# devices = 2
# api = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced", "jax.sharding.reshard"]
# ///
"""Resharding a split array to unreduced and back keeps its value."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, reshard
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.float32([1, 2]), NamedSharding(mesh, P("x")))

with jax.set_mesh(mesh):
    try:
        pending = jax.jit(lambda x: reshard(x, P(None, unreduced={"x"})))(x)
    except ValueError as error:
        if "only works with the shardy partitioner" not in str(error):
            raise
        print("this release's jit cannot return an unreduced array")
        sys.exit(77)
    got = reshard(pending, P())

np.testing.assert_array_equal(got, [1, 2], err_msg="wrong values")
