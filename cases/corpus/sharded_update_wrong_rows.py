# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/18434"
# devices = 4
# ///
"""Shifting the rows of a sharded matrix and setting the last gives what it gives on one device."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

x = np.arange(64, dtype="float32").reshape(16, 4)
f = jax.jit(lambda x: x.at[:-1].set(x[1:]).at[-1].set(1.0))

got = f(jax.device_put(x, NamedSharding(Mesh(jax.devices()[:4], "a"), P("a"))))

np.testing.assert_array_equal(got, f(x), "sharding over a changed the values")
