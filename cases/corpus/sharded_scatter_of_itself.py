# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""Adding the rows of a matrix to its other rows does not depend on how its columns are split."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

x = np.arange(8, dtype="float32").reshape(4, 2)
columns = NamedSharding(Mesh(jax.devices()[:2], "a"), P(None, "a"))

got = jax.jit(lambda x: x.at[np.array([3, 2, 1, 0])].add(x))(jax.device_put(x, columns))

np.testing.assert_array_equal(got, x + x[::-1], err_msg="wrong values")
