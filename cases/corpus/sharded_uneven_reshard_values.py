# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""A padded slice keeps its last row when it moves to an uneven split over two axes."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("a", "b"))
place = lambda x, *spec: lax.with_sharding_constraint(x, NamedSharding(mesh, P(*spec)))
run = lambda f, *args: jax.jit(f, out_shardings=NamedSharding(mesh, P()))(*args)

x = np.arange(1, 25, dtype="float32").reshape(6, 4)
f = lambda x: place(lax.pad(place(x, "a", "b")[:3], np.float32(0), [(1, 0, 0), (0, 0, 0)]), ("b", "a"))
np.testing.assert_array_equal(run(f, x), np.pad(x[:3], [(1, 0), (0, 0)]), "wrong values")
