# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""All replicas of a scatter agree, however its indices are sharded."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]).reshape(2, 2), ("a", "b"))


def f(x, i, w):
    numbers = lax.ScatterDimensionNumbers((0, 1), (2,), (0, 2))
    return lax.scatter_add(x, i, w, numbers, mode="clip")


want = np.array([[[1]]], "float32")
x = jax.device_put(np.array([[[1]]], "float32"), NamedSharding(mesh, P()))
i = jax.device_put(np.array([[[0, 0]], [[0, 0]]], "int32"), NamedSharding(mesh, P("b", None, "a")))
w = np.array([[[[-1], [1]]]], "float32")
got = jax.jit(f)(x, i, w)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
