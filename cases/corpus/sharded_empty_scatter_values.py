# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.lax.ScatterDimensionNumbers(operand_batching_dims)"]
# ///
"""A scatter with no updates changes nothing, however it is sharded."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]).reshape(2, 2), ("a", "b"))


def f(x, i, w):
    numbers = lax.ScatterDimensionNumbers(
        (), (2, 3), (2, 3), operand_batching_dims=(0, 1), scatter_indices_batching_dims=(0, 1)
    )
    return lax.scatter_add(x, i, w, numbers, mode="clip")


want = np.array([[[[1]], [[2]]], [[[3]], [[4]]], [[[5]], [[6]]], [[[7]], [[8]]]], "float32")
x = jax.device_put(np.arange(1, 9, dtype="float32").reshape(4, 2, 1, 1), NamedSharding(mesh, P(("a", "b"))))
i = np.zeros((4, 2, 0, 0, 2), "int32")
w = jax.device_put(np.zeros((4, 2, 0, 0), "float32"), NamedSharding(mesh, P(None, "b", "a")))
got = jax.jit(f)(x, i, w)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
