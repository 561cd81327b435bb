# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.lax.scatter_add(out_sharding)", "jax.set_mesh", "jax.sharding.reshard"]
# ///
"""scatter_add can be differentiated when its out_sharding differs from the sharding of its operand."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]), ("a",), axis_types=(AxisType.Explicit,))


def f(x, i, w):
    def body(x):
        def inner(x):
            x = jax.sharding.reshard(x, P("a"))
            numbers = lax.ScatterDimensionNumbers(
                (0,), (), (0,), operand_batching_dims=(1,), scatter_indices_batching_dims=(0,)
            )
            return lax.scatter_add(x, i, w, numbers, mode="clip", out_sharding=P())

        return lax.map(inner, x)

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([[[1]]], "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array([[[1]]], "float32"), NamedSharding(mesh, P()))
    i = np.array([[0]], "int32")
    w = np.array([[-1]], "float32")
    got = jax.jit(f)(x, i, w)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
