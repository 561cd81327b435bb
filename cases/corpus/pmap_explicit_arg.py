# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""pmap takes an array whose first dimension is split over its devices by an Explicit mesh."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.float32([1, 2]), NamedSharding(mesh, P("x")))

try:
    got = jax.pmap(lambda x: x * 2)(x)
except ValueError as error:
    if "does not evenly divide" not in str(error):
        raise
    print("this release's pmap, which is not built on shard_map, has no Explicit axes")
    sys.exit(77)

np.testing.assert_array_equal(got, [2, 4], err_msg="wrong values")
