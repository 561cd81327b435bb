# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""A window with negative padding does not depend on how its operand is sharded."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def f(x, w):
    def body(x):
        return x + jnp.asarray(w)[lax.axis_index("a")]

    x = jax.shard_map(lambda x: body(x)[None], mesh=mesh, in_specs=P(), out_specs=P("a"))(x)
    return lax.reduce_window(x, x.dtype.type(0), lax.add, (1,), (2,), [(-2, 1)])


want = np.array([0], "float32")
x = jax.device_put(np.array(1, "float32"), NamedSharding(mesh, P()))
w = np.array([-1, 1], "float32")
got = jax.jit(f)(x, w)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
