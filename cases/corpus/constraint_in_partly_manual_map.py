# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.set_mesh"]
# ///
"""Inside a shard_map over one axis, a constraint may name the other axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

x = np.arange(4)
inner = lambda block: jax.lax.with_sharding_constraint(block, P("y"))

with jax.set_mesh(Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"))):
    got = jax.jit(jax.shard_map(inner, in_specs=P("x"), out_specs=P("x"), axis_names={"x"}))(x)

np.testing.assert_array_equal(got, x)
