# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""A reshape to fewer dimensions keeps its values when its result is split unevenly."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("x",))
x = np.arange(6, dtype=np.float32).reshape(1, 1, 6)


@jax.jit
def f(x):
    return lax.with_sharding_constraint(x.reshape(3, 2), NamedSharding(mesh, P("x")))


y = f(jax.device_put(x, NamedSharding(mesh, P(None, None, "x"))))
np.testing.assert_array_equal(y, x.reshape(3, 2), "wrong values")
