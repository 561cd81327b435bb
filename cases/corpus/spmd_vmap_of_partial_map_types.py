# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.shard_map"]
# ///
"""vmap with spmd_axis_name applies to a shard_map that leaves that axis automatic."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]).reshape(1, 1), ("a", "b"))


def f(x, i, w):
    def body(x):
        def inner(x):
            numbers = lax.ScatterDimensionNumbers((0, 1), (), (1,))
            return lax.scatter_add(x, i, w, numbers, mode="clip")

        return jax.shard_map(inner, mesh=mesh, in_specs=P(), out_specs=P(), axis_names={"a"})(x)

    return jax.vmap(body, spmd_axis_name="b")(x)


want = np.array([[[0]]], "float32")
x = jax.device_put(np.array([[[1]]], "float32"), NamedSharding(mesh, P()))
i = np.array([0], "int32")
w = np.array([[-1]], "float32")
got = jax.jit(f)(x, i, w)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
