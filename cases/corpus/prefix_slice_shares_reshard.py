# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""x[i] is row i of a sharded array although the same jit also replicates x[:-1]."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]), ("x",))
x = np.arange(16, dtype=np.float32).reshape(8, 2)


@jax.jit
def f(x, i):
    return lax.with_sharding_constraint(x[:-1], NamedSharding(mesh, P())), x[i]


most, row = f(jax.device_put(x, NamedSharding(mesh, P("x"))), 7)
np.testing.assert_array_equal(most, x[:-1], "wrong values")
np.testing.assert_array_equal(row, x[7], "wrong values")
