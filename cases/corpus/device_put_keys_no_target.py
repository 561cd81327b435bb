# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# ///
"""device_put with no target leaves committed typed keys where they are, as it does other arrays."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
keys = jax.device_put(jax.random.split(jax.random.key(0), 4), NamedSharding(mesh, P("x")))

got = jax.device_put(keys).sharding.device_set

assert got == keys.sharding.device_set, f"the keys moved to {len(got)} of the 2 devices"
