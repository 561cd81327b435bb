# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""The derivative at a shared point, in a direction that differs between devices, is not replicated."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
x = np.float32([1, 8])


def body(x):
    return jax.jvp(jnp.sin, (jnp.zeros(1, "float32"),), (x,))[1]


try:
    result = jax.jit(jax.shard_map(body, mesh=mesh, in_specs=P("a"), out_specs=P()))(x)
except (TypeError, ValueError):
    pass  # A refusal is right.
else:
    first, second = (np.asarray(shard.data) for shard in result.addressable_shards)
    assert np.array_equal(first, second), "the result passes for replicated, and its copies differ"
