# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 8
# api = ["jax.shard_map"]
# ///
"""An untiled all_to_all can be differentiated when its two dimensions differ."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:8]), ("a",))


def f(x):
    def body(x):
        def inner(x):
            return lax.all_to_all(x, "a", 0, 1, axis_index_groups=[[1], [7], [3], [2], [4], [5], [0], [6]])

        return jax.shard_map(inner, mesh=mesh, in_specs=P("a"), out_specs=P("a"), check_vma=False)(x)

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([[1, 1], [1, 1], [1, 1], [1, 1], [1, 1], [1, 1], [1, 1], [1, 1]], "float32")
x = jax.device_put(np.arange(1, 17, dtype="float32").reshape(8, 2), NamedSharding(mesh, P()))
got = jax.jit(f)(x)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
