# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/2bb5ce5e73c74842073b2ebb08b29506de73f5bd"
# devices = 2
# ///
"""Typed keys survive the trip from a host-local array to a global one and back."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

words = np.arange(8, dtype="uint32").reshape(4, 2)
keys = jax.random.wrap_key_data(jax.device_put(words), impl="threefry2x32")
mesh = Mesh(jax.devices()[:2], ("x",))

whole = multihost_utils.host_local_array_to_global_array(keys, mesh, P("x"))
local = multihost_utils.global_array_to_host_local_array(whole, mesh, P("x"))

np.testing.assert_array_equal(jax.random.key_data(local), words)
