# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/issues/39089"
# devices = 2
# api = ["jax.no_tracing"]
# unset = ["JAX_DEFAULT_PRNG_IMPL"]
# ///
"""A step that is given the replicated key it returned is dispatched without Python."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

replicated = NamedSharding(Mesh(jax.devices()[:2], "a"), PartitionSpec())
step = jax.jit(lambda key: jax.random.wrap_key_data(jax.random.key_data(key) + 1))
key = step(step(jax.device_put(jax.random.key(0), replicated)))

with jax.no_tracing(True):
    key = step(key)

np.testing.assert_array_equal(jax.random.key_data(key), [3, 3])
