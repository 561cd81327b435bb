# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# ///
"""The derivative of a scatter follows the indices that its values were clipped to."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]), ("a",))


def f(x, i, w):
    def body(x):
        return x.at[i].min(w, mode="clip")

    return jax.jvp(body, (x,), (3 - x,))[1]


want = np.array([0], "float32")
x = jax.device_put(np.array([1], "float32"), NamedSharding(mesh, P()))
i = np.array(1, "int32")
w = np.array(-1, "float32")
got = jax.jit(f)(x, i, w)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_allclose(got, want, rtol=1e-3, atol=0.0001, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_allclose(
        shard.data, want[shard.index], rtol=1e-3, atol=0.0001, err_msg="wrong values in a replica"
    )
