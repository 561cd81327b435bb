# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# options = ["jax_use_shardy_partitioner"]
# ///
"""With Shardy off, every device holds the result of a callback that is returned as replicated."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"


import jax
import numpy as np
from jax.experimental import io_callback
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_use_shardy_partitioner", False)
values = np.float32([1, 2])
x = jax.device_put(values, NamedSharding(Mesh(jax.devices()[:2], ("x",)), P("x")))

_, y = jax.jit(lambda x: (x, io_callback(np.float32, values, x)))(x)

for shard in y.addressable_shards:
    np.testing.assert_array_equal(shard.data, values[shard.index])
