# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.memory.Space"]
# ///
"""A value can go to host memory and back inside a sharded jit."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_use_shardy_partitioner", False)
mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def f(x):
    return jax.device_put(jax.device_put(x, jax.memory.Space.Host), jax.memory.Space.Device)


want = np.array(1, "float32")
x = jax.device_put(np.array(1, "float32"), NamedSharding(mesh, P()))
got = jax.jit(f, out_shardings=NamedSharding(mesh, P()))(x)
assert got.sharding.is_equivalent_to(NamedSharding(mesh, P()), got.ndim), f"it lies on {got.sharding}"
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
