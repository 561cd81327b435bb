# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""A grouped convolution and its gradient compile under every sharding of the result."""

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
        return lax.conv_general_dilated(w, x, (1,), [(0, 0)], batch_group_count=2)

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([[[-1]], [[-1]], [[1]], [[1]]], "float32")
x = jax.device_put(np.array([[[1]], [[2]], [[3]], [[4]]], "float32"), NamedSharding(mesh, P()))
w = np.array([[[-1]], [[1]]], "float32")
got = jax.jit(f, out_shardings=NamedSharding(mesh, P("a")))(x, w)
assert got.sharding.is_equivalent_to(NamedSharding(mesh, P("a")), got.ndim), f"it lies on {got.sharding}"
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
