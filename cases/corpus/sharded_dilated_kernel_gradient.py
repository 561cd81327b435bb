# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""The gradient of a kernel is the same when the kernel is split unevenly."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]), ("a",))


def f(x, w):
    def body(x):
        x = lax.with_sharding_constraint(x, NamedSharding(mesh, P(None, None, "a")))
        return lax.conv_general_dilated(w, x, (2,), [(0, 2)], lhs_dilation=(2,))

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([[[3, 0, 4]]], "float32")
x = jax.device_put(np.array([[[1, 2, 3]]], "float32"), NamedSharding(mesh, P()))
w = np.array([[[-1, 1, 3]]], "float32")
got = jax.jit(f)(x, w)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
