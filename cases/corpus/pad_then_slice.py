# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""A slice of a padded array with one element in each shard has the fill value where it belongs."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:4], ("x",))
sharding = NamedSharding(mesh, P("x"))


def shift(x):
    return jax.lax.pad(x, np.float32(7), [(0, 2, 0)])[2:]


got = jax.jit(shift, in_shardings=sharding, out_shardings=sharding)(np.float32([1, 2, 3, 4]))

np.testing.assert_array_equal(got, [3, 4, 7, 7], err_msg="wrong values")
