# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.lax.GatherDimensionNumbers(operand_batching_dims)"]
# ///
"""A scatter with batching dimensions adds each update once, whatever the sharding."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def f(x, i):
    def body(x):
        numbers = lax.GatherDimensionNumbers(
            (), (0, 2), (0, 2), operand_batching_dims=(1,), start_indices_batching_dims=(0,)
        )
        updates = 2 * jnp.flip(lax.gather(x, i, numbers, (1, 1, 1), mode="clip"))
        numbers = lax.ScatterDimensionNumbers(
            (), (0, 2), (0, 2), operand_batching_dims=(1,), scatter_indices_batching_dims=(0,)
        )
        return lax.scatter_add(x, i, updates, numbers, mode="clip")

    return lax.scan(lambda c, row: (c, body(row)), 0, x, unroll=3)[1]


want = np.array([[[[7]]], [[[14]]]], "float32")
x = jax.device_put(np.array([[[[1]]], [[[2]]]], "float32"), NamedSharding(mesh, P("a")))
i = np.array([[[0, 0], [0, 0], [0, 2]]], "int32")
got = jax.jit(f)(x, i)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
