# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/26890"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""checkify accepts one check inside a shard_map and another after it."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import checkify
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def checked(x):
    checkify.check(jnp.all(x > 0), "negative")
    return x


f = lambda x: checked(jax.shard_map(checked, mesh=mesh, in_specs=P("a"), out_specs=P("a"))(x))

error, _ = jax.jit(checkify.checkify(f))(np.float32([1, 2]))

assert error.get() is None, "a check has failed"
