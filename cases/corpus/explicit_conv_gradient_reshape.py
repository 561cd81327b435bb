# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.set_mesh"]
# ///
"""A convolution that Explicit axes accept also has a gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]), ("a",), axis_types=(AxisType.Explicit,))


def f(x, w):
    def body(x):
        return lax.conv_general_dilated(x, w, (1, 1), [(0, 0), (0, 0)], batch_group_count=2)

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([[[[-1]], [[1]]], [[[3]], [[-2]]]], "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array([[[[1]], [[2]]], [[[3]], [[4]]]], "float32"), NamedSharding(mesh, P()))
    w = jax.device_put(
        np.array([[[[-1]], [[1]]], [[[3]], [[-2]]]], "float32"), NamedSharding(mesh, P(None, "a"))
    )
    got = jax.jit(f)(x, w)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
