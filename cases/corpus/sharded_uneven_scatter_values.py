# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 8
# ///
"""A scatter applies each update once when the updates are split unevenly."""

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

x = np.arange(12, dtype="float32").reshape(2, 2, 3)


def f(x, y):
    y = place(y, None, None, "b")
    where = (abs(y[0, 0]) % 7).astype("int32")
    return place(place(x, None, None, "b").at[:, :, where].multiply(y), "b", None, "a")


y = np.float32([[[1, 2, 3]] * 2] * 2)
np.testing.assert_array_equal(run(f, x, y), x * np.float32([1, 1, 2]), "wrong values")
