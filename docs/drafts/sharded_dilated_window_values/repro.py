"""The gradient of a strided window sum does not depend on shardings."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def f(x):
    def body(x):
        x = lax.with_sharding_constraint(x, NamedSharding(mesh, P("a")))
        x = lax.reduce_window(x, x.dtype.type(0), lax.add, (2,), (2,), [(0, 1)])
        return lax.with_sharding_constraint(x, NamedSharding(mesh, P()))

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([1], "float32")
x = jax.device_put(np.array([1], "float32"), NamedSharding(mesh, P()))
got = jax.jit(f)(x)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
