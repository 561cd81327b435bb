# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""A min pool of a split array has a tangent that is replicated."""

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
        x = lax.with_sharding_constraint(x, NamedSharding(mesh, P("a")))
        x = lax.reduce_window(x, x.dtype.type(np.inf), lax.min, (2,), (1,), [(0, 1)])
        return lax.with_sharding_constraint(x, NamedSharding(mesh, P()))

    return jax.jvp(body, (x,), (3 - x,))[1]


want = np.array([2], "float32")
x = jax.device_put(np.array([1], "float32"), NamedSharding(mesh, P()))
got = jax.jit(f)(x)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_allclose(got, want, rtol=1e-3, atol=0.0002, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_allclose(
        shard.data, want[shard.index], rtol=1e-3, atol=0.0002, err_msg="wrong values in a replica"
    )
