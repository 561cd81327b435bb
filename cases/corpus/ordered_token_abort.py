# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/25671"
# devices = 2
# ///
"""An ordered callback on one device can follow one on two devices."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.experimental import io_callback
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

seen = []
f = jax.jit(lambda x: io_callback(lambda x: seen.append(int(x)), None, x, ordered=True) or x)

for count in (2, 1):
    f(jax.device_put(np.int32(count), NamedSharding(Mesh(jax.devices()[:count], "a"), P())))
jax.effects_barrier()

assert seen == [2, 1], f"the callbacks saw {seen}"
