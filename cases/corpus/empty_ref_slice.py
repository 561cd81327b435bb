# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.new_ref"]
# ///
"""An empty ref can be sliced, as an empty array can."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax.sharding import Mesh

mesh = Mesh(np.array(jax.devices()[:1]), ("a",))


def f(x):
    ref = jax.new_ref(x)
    ref[0:0] = 2 * ref[0:0]
    return ref[...]


want = np.zeros((0,), "float32")
x = np.zeros((0,), "float32")
got = jax.jit(f)(x)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
