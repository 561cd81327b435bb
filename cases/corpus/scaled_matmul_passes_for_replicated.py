# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map", "jax.nn.scaled_matmul"]
# ///
"""A scaled_matmul of operands that vary is not replicated."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
x = np.float32([[[1]], [[2]]])


def body(x):
    return jax.nn.scaled_matmul(x, x, x, x)


try:
    result = jax.jit(jax.shard_map(body, mesh=mesh, in_specs=P("a"), out_specs=P()))(x)
except NotImplementedError:
    print("scaled_matmul has no lowering for this platform")
    sys.exit(77)
except ValueError as error:
    assert "replication" in str(error), error  # This refusal is right.
else:
    first, second = (np.asarray(shard.data) for shard in result.addressable_shards)
    assert np.array_equal(first, second), "the result passes for replicated, and its copies differ"
