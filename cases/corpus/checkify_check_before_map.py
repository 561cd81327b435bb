# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/40907"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""checkify accepts a check before a shard_map, on the current mesh too."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import checkify
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def f(x):
    checkify.check(jnp.all(x > 0), "negative")
    return jax.shard_map(lambda x: 2 * x, mesh=mesh, in_specs=P("a"), out_specs=P("a"))(x)


with jax.set_mesh(mesh):
    error, _ = jax.jit(checkify.checkify(f))(np.float32([1, 2]))

assert error.get() is None, "a check has failed"
