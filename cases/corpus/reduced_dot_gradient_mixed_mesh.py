# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced", "jax.sharding.reshard"]
# ///
"""A reduced operand of a product gets its true gradient on a mesh that has an Auto axis too."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(
    np.array(jax.devices()[:4]).reshape(2, 2), ("a", "b"), axis_types=(AxisType.Auto, AxisType.Explicit)
)


def f(x, w):
    def body(x):
        x = jax.sharding.reshard(x, P(None, None, None, reduced={"b"}))
        return lax.dot_general(x, w, (((2,), (2,)), ((), ())))

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([[[2, -1]]], "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array([[[1, 2]]], "float32"), NamedSharding(mesh, P()))
    w = jax.device_put(np.array([[[-1, 1], [3, -2]]], "float32"), NamedSharding(mesh, P(None, "b")))
    got = jax.jit(f)(x, w)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
