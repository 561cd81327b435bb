# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 8
# ///
"""The gradient of a kernel is the same when the operands are split unevenly."""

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

x = np.arange(14, dtype="float32").reshape(1, 7, 2)
gradient = lambda x, kernel: jax.grad(lambda k: (lax.conv(x, k, [1], "SAME") ** 2).sum())(kernel)
f = lambda x: place(gradient(place(x, None, None, "b"), place(x, ("a", "b"))), None, "b", "a")
np.testing.assert_array_equal(run(f, x), gradient(x, x), "wrong values")
