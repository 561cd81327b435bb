# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""bicgstab works under a checked shard_map, with a problem for each device."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.scipy.sparse.linalg import bicgstab
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
x = np.float32([1, 8])


def body(x):
    return bicgstab(lambda v: 2 * v, x)[0]


got = jax.jit(jax.shard_map(body, mesh=mesh, in_specs=P("a"), out_specs=P("a")))(x)

np.testing.assert_allclose(got, x / 2, rtol=1e-3, err_msg="wrong values")
