# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""A jit with out_shardings has an eager gradient, wherever its cotangent lies."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
f = jax.jit(lambda x: x, out_shardings=NamedSharding(mesh, P("a")))

got = jax.grad(lambda x: (x + 2 * f(x)).sum())(jax.device_put(np.float32([1, 2]), NamedSharding(mesh, P())))

np.testing.assert_array_equal(got, [3, 3], "wrong values")
