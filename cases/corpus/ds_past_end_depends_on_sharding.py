# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.ds"]
# ///
"""A jax.ds that runs past the end selects the same elements of a sharded and an unsharded array."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
x = jnp.arange(8, dtype="float32")
sharded = jax.device_put(x, NamedSharding(mesh, P("x")))
index = jax.ds(6, 4)

np.testing.assert_array_equal(x[index], sharded[index], err_msg="wrong values")
