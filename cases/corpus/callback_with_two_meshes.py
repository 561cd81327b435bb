# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""A callback works on an array that has come from one mesh to another."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
other = NamedSharding(Mesh(mesh.devices, ("b",)), P("b"))
f = jax.jit(lambda x: jax.pure_callback(np.negative, x, lax.with_sharding_constraint(x, other)))

got = f(jax.device_put(np.float32([1, 2]), NamedSharding(mesh, P("a"))))

np.testing.assert_array_equal(got, [-1, -2], "wrong values")
