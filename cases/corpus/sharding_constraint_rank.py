# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/27223"
# devices = 2
# ///
"""with_sharding_constraint accepts typed keys under jit."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

words = np.arange(8, dtype="uint32").reshape(4, 2)
keys = jax.random.wrap_key_data(jax.device_put(words), impl="threefry2x32")
rows = NamedSharding(Mesh(jax.devices()[:2], ("x",)), P("x"))

constrain = jax.jit(lambda keys: jax.random.key_data(jax.lax.with_sharding_constraint(keys, rows)))

np.testing.assert_array_equal(constrain(jax.device_put(keys, rows)), words)
