# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""A windowed reduction whose initial value varies is not replicated."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
x = np.float32([1, 8])


def body(x):
    return lax.reduce_window(jnp.zeros(2, "float32"), x[0], lax.max, (2,), (1,), "VALID")


try:
    result = jax.jit(jax.shard_map(body, mesh=mesh, in_specs=P("a"), out_specs=P()))(x)
except ValueError as error:
    assert "replication" in str(error), error  # This refusal is right.
else:
    first, second = (np.asarray(shard.data) for shard in result.addressable_shards)
    assert np.array_equal(first, second), "the result passes for replicated, and its copies differ"
