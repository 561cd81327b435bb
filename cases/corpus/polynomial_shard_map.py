# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""erf takes a value that varies over the devices of a shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh, x = Mesh(jax.devices()[:2], "a"), np.array([0.25, 1.5], "float32")
loss = lambda x: jax.lax.erf(x).sum()

got = jax.jit(jax.shard_map(jax.grad(loss), mesh=mesh, in_specs=P("a"), out_specs=P("a")))(x)

np.testing.assert_allclose(got, 2 / np.sqrt(np.pi) * np.exp(-(x**2)), 1e-5, err_msg="wrong values")
