# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.experimental.layout.Format"]
# memory_kinds = ["device", "pinned_host"]
# ///
"""make_array_from_callback uses the memory of its Format when the callback returns a replicated jax.Array."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.experimental.layout import Format
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
x = jax.device_put(np.arange(4, dtype="float32"), NamedSharding(mesh, P(), memory_kind="device"))
host = NamedSharding(mesh, P(), memory_kind="pinned_host")

got = jax.make_array_from_callback(x.shape, Format(x.format.layout, host), lambda index: x)

assert got.sharding.memory_kind == "pinned_host", f"the array is in {got.sharding.memory_kind} memory"
