# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 8
# ///
"""A lookup by two arrays of indices works when they are split unevenly."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:8], (2, 2, 2)), ("a", "b", "c"))
place = lambda x, *spec: lax.with_sharding_constraint(x, NamedSharding(mesh, P(*spec)))
run = lambda f, *args: jax.jit(f, out_shardings=NamedSharding(mesh, P()))(*args)

x, rows = np.arange(90, dtype="float32").reshape(3, 5, 6), np.zeros((3, 5, 6), "int32")
f = lambda x, i: place(place(x, "c", None, "b")[place(i, "b", "a")[0], place(i, "b", "a")[-1], 0], "a", "c")
np.testing.assert_array_equal(run(f, x, rows), x[rows[0], rows[-1], 0], "wrong values")
