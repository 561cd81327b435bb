# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""The gradient of a pool does not depend on how its operand is sharded."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def f(x):
    def body(x):
        return lax.reduce_window(x, x.dtype.type(np.inf), lax.min, (2,), (1,), [(0, 0)])

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([1, 0], "float32")
x = jax.device_put(np.array([1, 2], "float32"), NamedSharding(mesh, P("a")))
got = jax.jit(f)(x)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_allclose(got, want, rtol=1e-3, atol=0.0001, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_allclose(
        shard.data, want[shard.index], rtol=1e-3, atol=0.0001, err_msg="wrong values in a replica"
    )
