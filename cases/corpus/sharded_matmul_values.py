# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 8
# ///
"""A matrix product is the same however its operands and its result are split."""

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

x = np.arange(8, dtype="float32").reshape(4, 2)
f = lambda x, y: place(place(x, "c", "b") @ place(y, "c", "b").T, "b", ("a", "c"))
np.testing.assert_array_equal(run(f, x, x + 1), x @ (x + 1).T, "wrong values")
