# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 8
# ///
"""A pad can cut all but one row of a split array."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:8], (4, 2)), ("a", "b"))
place = lambda x, *spec: lax.with_sharding_constraint(x, NamedSharding(mesh, P(*spec)))
run = lambda f, *args: jax.jit(f, out_shardings=NamedSharding(mesh, P()))(*args)

x = np.arange(28, dtype="float32").reshape(7, 4)
f = lambda x: place(lax.pad(place(x, "a", "b"), np.float32(0), [(-6, 0, 0), (0, 0, 0)]), ("b", "a"))
np.testing.assert_array_equal(run(f, x), x[6:], "wrong values")
