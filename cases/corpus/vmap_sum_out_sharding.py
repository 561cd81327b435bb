# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 3
# api = ["jax.lax.reduce_sum", "jax.lax.reduce_sum(out_sharding)", "jax.set_mesh"]
# ///
"""Under vmap, out_sharding must apply to the dimensions that the function sees."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:3]), ("a",), axis_types=(AxisType.Explicit,))


def f(x):
    def body(x):
        def inner(x):
            return lax.reshape(x, (1, 1, 9))

        x = lax.map(inner, x)
        return lax.reduce_sum(x, (0, 1), out_sharding=P(None, "a"))

    return jax.vmap(body, in_axes=2)(x)


want = np.array([[[1, 2, 3, 4, 5, 6, 7, 8, 9]]], "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.arange(1, 10, dtype="float32").reshape(1, 9, 1), NamedSharding(mesh, P()))
    got = jax.jit(f)(x)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
