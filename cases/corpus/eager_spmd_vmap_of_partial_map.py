# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.set_mesh", "jax.shard_map"]
# ///
"""vmap with spmd_axis_name applies eagerly to a shard_map that leaves that axis automatic."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]).reshape(1, 1), ("a", "b"))


def f(x):
    def body(x):
        def inner(x):
            return lax.reduce_window(x, x.dtype.type(0), lax.add, (1, 1), (1, 1), [(0, 0), (0, 0)])

        return jax.shard_map(inner, mesh=mesh, in_specs=P(), out_specs=P(), axis_names={"b"})(x)

    return jax.vmap(body, spmd_axis_name="a")(x)


want = np.array([[[1]]], "float32")
x = jax.device_put(np.array([[[1]]], "float32"), NamedSharding(mesh, P()))
got = f(x)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
