# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.shard_map"]
# ///
"""dynamic_update_slice must have a gradient in a checked shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]), ("a",))


def f(x, w):
    def body(x):
        def inner(x):
            return lax.dynamic_update_slice(x, w, [0])

        return jax.shard_map(inner, mesh=mesh, in_specs=P("a"), out_specs=P("a"))(x)

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([0], "float32")
x = jax.device_put(np.array([1], "float32"), NamedSharding(mesh, P()))
w = np.array([-1], "float32")
got = jax.jit(f)(x, w)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
