# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""The gradient of a cond sums over the devices, also when they take different branches."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def f(x, i, w):
    def body(x):
        def inner(x):
            def innermost(x):
                return x + w

            return lax.cond(jnp.asarray(i)[lax.axis_index("a")] > 0, innermost, lambda x: -innermost(x), x)

        return jax.shard_map(inner, mesh=mesh, in_specs=P(), out_specs=P("a"))(x)

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([0], "float32")
x = jax.device_put(np.array([1], "float32"), NamedSharding(mesh, P()))
i = np.array([1, 0], "int32")
w = np.array([-1], "float32")
got = jax.jit(f)(x, i, w)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
