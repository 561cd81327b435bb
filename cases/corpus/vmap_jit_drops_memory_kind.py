# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.memory.Space"]
# memory_kinds = ["device", "pinned_host"]
# ///
"""vmap of a jit keeps the memory kind of its in_shardings."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
host_row = NamedSharding(mesh, P("x"), memory_kind="pinned_host")
host_rows = NamedSharding(mesh, P(None, "x"), memory_kind="pinned_host")
double = jax.jit(lambda x: jax.device_put(x, jax.memory.Space.Device) * 2, in_shardings=host_row)
x = np.arange(6, dtype="float32").reshape(3, 2)
control = double(jax.device_put(x[0], host_row))
np.testing.assert_array_equal(control, 2 * x[0], err_msg="the control is wrong")

got = jax.vmap(double)(jax.device_put(x, host_rows))

np.testing.assert_array_equal(got, 2 * x, err_msg="wrong values")
