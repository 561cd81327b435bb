# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 8
# api = ["jax.set_mesh"]
# ///
"""A lookup works in a partly manual shard_map, however the other axes split it."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:8]).reshape(2, 2, 2), ("a", "m", "b"))
x, i = np.arange(32, dtype="float32").reshape(2, 4, 4), np.tile(np.int32([1, 0, 3, 2]), (2, 1))


def lookup(x, i):
    x, i = lax.with_sharding_constraint((x[0], i[0]), (P("a", "b"), P("a")))
    return x[i][None]


with jax.set_mesh(mesh):
    got = jax.jit(jax.shard_map(lookup, in_specs=P("m"), out_specs=P("m"), axis_names={"m"}))(x, i)

np.testing.assert_array_equal(got, x[:, i[0]], "wrong values")
