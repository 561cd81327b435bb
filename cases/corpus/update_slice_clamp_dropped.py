# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/openxla/xla/issues/49118"
# devices = 2
# ///
"""dynamic_update_slice clamps a start that is past the end, also along a sharded axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def f(x, w):
    return lax.dynamic_update_slice(x, w, [4])


want = np.array([1, 2, -1, 1], "float32")
x = jax.device_put(np.array([1, 2, 3, 4], "float32"), NamedSharding(mesh, P("a")))
w = np.array([-1, 1], "float32")
got = jax.jit(f)(x, w)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
