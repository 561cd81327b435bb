# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh", "jax.sharding.reshard"]
# ///
"""vmap of jnp.repeat works on an array that is sharded along another dimension."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))


def f(x):
    def body(x):
        x = jax.sharding.reshard(x, P(None, "a"))
        return jnp.repeat(x, 2, 0)

    return jax.vmap(body, in_axes=2)(x)


want = np.array([[[[1], [2]], [[1], [2]]]], "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array([[[[1]], [[2]]]], "float32"), NamedSharding(mesh, P()))
    got = jax.jit(f)(x)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
