# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/97b1faacdda4c82cd5b8f1d02b1be67f16308fdb"
# devices = 4
# ///
"""Typed keys pass through a shard_map that leaves one axis automatic."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    from jax import shard_map
else:
    from jax.experimental.shard_map import shard_map

words = np.arange(8, dtype="uint32").reshape(4, 2)
keys = jax.random.wrap_key_data(jax.device_put(words), impl="threefry2x32")
mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"))
partly = {"axis_names": {"x"}} if hasattr(jax, "shard_map") else {"auto": frozenset("y"), "check_rep": False}

got = jax.jit(shard_map(lambda keys: keys, mesh=mesh, in_specs=P("x"), out_specs=P("x"), **partly))(keys)

np.testing.assert_array_equal(jax.random.key_data(got), words)
