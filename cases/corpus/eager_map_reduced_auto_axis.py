# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.lax.all_gather(to)", "jax.lax.pcast(to)", "jax.shard_map"]
# ///
"""A shard_map gives the same result eagerly as under jit."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]), ("a",))


def f(x):
    def body(x):
        return lax.pcast(lax.all_gather(x, "a", tiled=True, to="reduced"), "a", to="varying")

    return jax.shard_map(body, mesh=mesh, in_specs=P("a"), out_specs=P("a"))(x)


want = np.array([1], "float32")
x = jax.device_put(np.array([1], "float32"), NamedSharding(mesh, P()))
got = f(x)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
