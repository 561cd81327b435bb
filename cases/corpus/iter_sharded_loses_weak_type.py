# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""Iterating over a sharded, weakly typed array gives elements that promote as the indexed ones do."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
x = jax.device_put(jnp.full(4, 1.0), NamedSharding(mesh, P("x")))
half = jnp.ones((), "float16")
assert (x[0] * half).dtype == "float16", "the control is not weakly typed"

first, *_ = x

assert (first * half).dtype == "float16", "iteration gives a strongly typed element"
