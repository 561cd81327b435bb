# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/3681960427"
# devices = 4
# ///
"""A debug callback works in a shard_map that leaves one axis to the compiler."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"))
body = lambda x: jax.debug.callback(lambda x: None, x)
if hasattr(jax, "shard_map"):
    f = jax.shard_map(body, mesh=mesh, in_specs=P("x"), out_specs=None, axis_names={"x"})
else:
    from jax.experimental.shard_map import shard_map

    f = shard_map(body, mesh, P("x"), None, check_rep=False, auto=frozenset("y"))

jax.jit(f)(np.ones(4, "float32"))
jax.effects_barrier()
