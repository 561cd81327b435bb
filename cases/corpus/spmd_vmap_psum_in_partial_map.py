# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.shard_map"]
# ///
"""A psum over a vmap's axis must sum every member of the batch."""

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
            return lax.psum(x, "v")

        return jax.shard_map(
            inner, mesh=mesh, in_specs=P(), out_specs=P(), axis_names={"a"}, check_vma=False
        )(x)

    return jax.vmap(body, in_axes=1, axis_name="v", spmd_axis_name="b")(x)


want = np.array([[[3]], [[3]]], "float32")
x = jax.device_put(np.array([[[1], [2]]], "float32"), NamedSharding(mesh, P()))
got = jax.jit(f)(x)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
