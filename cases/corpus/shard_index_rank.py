# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# ///
"""Indexing a key array with the index of one of its shards gives the keys of that shard."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

words = np.arange(8, dtype="uint32").reshape(4, 2)
keys = jax.random.wrap_key_data(jax.device_put(words), impl="threefry2x32")
rows = NamedSharding(Mesh(jax.devices()[:2], ("x",)), P("x"))

for shard in jax.device_put(keys, rows).addressable_shards:
    assert len(shard.index) == keys.ndim, f"a vector of keys has the shard index {shard.index}"
    np.testing.assert_array_equal(jax.random.key_data(shard.data), words[shard.index])
