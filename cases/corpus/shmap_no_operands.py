# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""A shard_map that has an effect but no arguments and no results runs on each device."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
seen = []


def report():
    jax.debug.callback(lambda index: seen.append(int(index)), jax.lax.axis_index("x"))


@jax.jit
def step(x):
    jax.shard_map(report, mesh=mesh, in_specs=(), out_specs=None)()
    return x + 1


step(jax.device_put(np.ones(2, "float32"), NamedSharding(mesh, P("x")))).block_until_ready()
jax.effects_barrier()

assert sorted(seen) == [0, 1], f"the callback saw {seen}"
