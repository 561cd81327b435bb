# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# devices = 2
# ///
"""A second eager call of a shard_map compiles nothing."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map

f = shard_map(lambda x: -x, mesh=Mesh(jax.devices()[:2], "a"), in_specs=P("a"), out_specs=P("a"))
x = jax.device_put(np.ones(2, "float32"))
f(x)

events = []
jax.monitoring.register_event_duration_secs_listener(lambda name, *_, **__: events.append(name))
f(x)

assert not [name for name in events if "backend_compile" in name], "the second call repeats work"
