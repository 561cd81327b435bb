# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""A loop can add a constant to a sharded carry."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
body = lambda _, x: lax.with_sharding_constraint(x + 9, NamedSharding(mesh, P("a")))

got = jax.jit(lambda x: lax.fori_loop(0, 2, body, x))(
    jax.device_put(np.float32([1]), NamedSharding(mesh, P()))
)

np.testing.assert_array_equal(got, [19], "wrong values")
