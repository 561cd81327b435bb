# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# ///
"""zeros_like keeps the sharding of keys, as it keeps that of numbers."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
keys = jax.device_put(
    jax.random.wrap_key_data(jnp.zeros((4, 2), "uint32"), impl="threefry2x32"), NamedSharding(mesh, P("x"))
)

got = jnp.zeros_like(keys).sharding

assert got.is_equivalent_to(keys.sharding, 1), f"the zeros are on {got}"
