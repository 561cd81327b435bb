# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.set_mesh", "jax.shard_map"]
# ///
"""Nested shard_maps give eagerly what they give under jit."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]).reshape(2, 2), ("a", "b"))


def f(x):
    def body(x):
        def inner(x):
            return lax.all_gather(x, "b")

        return jax.shard_map(inner, in_specs=P(), out_specs=P(), axis_names={"a"})(x)

    return jax.shard_map(body, mesh=mesh, in_specs=P(), out_specs=P("b"), axis_names={"b"})(x)


want = np.array([[1], [1], [1], [1]], "float32")
x = jax.device_put(np.array([1], "float32"), NamedSharding(mesh, P()))
got = f(x)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
