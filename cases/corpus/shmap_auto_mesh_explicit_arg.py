# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.shard_map", "jax.sharding.AxisType"]
# ///
"""An identity shard_map on an Auto mesh keeps the value of an array from an Explicit mesh, or refuses it."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

devices = np.reshape(jax.devices()[:4], (2, 2))
auto = Mesh(devices, ("x", "y"), axis_types=(AxisType.Auto,) * 2)
explicit = Mesh(devices, ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
x = jax.device_put(np.arange(4, dtype="float32"), NamedSharding(explicit, P("y")))
identity = jax.shard_map(lambda x: x, mesh=auto, in_specs=P("x"), out_specs=P("x"))

try:
    got = jax.jit(identity)(x)
except ValueError:
    sys.exit(0)  # A refusal is right too.

np.testing.assert_array_equal(got, [0, 1, 2, 3], err_msg="wrong values")
