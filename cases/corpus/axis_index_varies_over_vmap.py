# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.shard_map"]
# ///
"""axis_index must take a mesh axis and a vmap's axis together."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]), ("a",))


def f(x):
    def body(x):
        def inner(x):
            def innermost(x):
                return x + lax.axis_index(("a", "v")).astype(x.dtype)

            return jax.shard_map(innermost, mesh=mesh, in_specs=P(), out_specs=P("a"))(x)

        return lax.scan(lambda c, row: (c, inner(row)), 0, x)[1]

    return jax.vmap(body, in_axes=None, axis_size=1, axis_name="v")(x)


want = np.array([[[[1]]]], "float32")
x = jax.device_put(np.array([[[1]]], "float32"), NamedSharding(mesh, P()))
got = jax.jit(f)(x)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
