# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""Interior padding works when its result is split."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:4], "x")
split = lambda x: lax.with_sharding_constraint(x, NamedSharding(mesh, P("x")))
run = lambda f, *args: jax.jit(f, out_shardings=NamedSharding(mesh, P()))(*args)

x = np.arange(1, 8, dtype="float32")
want = np.zeros(26)
want[:25:4] = x
np.testing.assert_array_equal(
    run(lambda x: split(lax.pad(x, np.float32(0), [(0, 1, 3)])), x), want, "wrong values"
)
