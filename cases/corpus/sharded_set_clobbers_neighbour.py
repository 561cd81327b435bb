# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""Setting a slice of a sharded array leaves its other elements alone."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def f(x, w):
    x = lax.with_sharding_constraint(x, NamedSharding(mesh, P("a")))
    return x.at[9:10].set(w)


want = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, -1], "float32")
x = jax.device_put(np.arange(1, 11, dtype="float32"), NamedSharding(mesh, P()))
w = np.array([-1], "float32")
got = jax.jit(f)(x, w)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
