# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""A gather takes indices of any integer type, however its operand is sharded."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def f(x, i):
    numbers = lax.GatherDimensionNumbers((), (0,), (0,))
    return lax.gather(x, i, numbers, (1,), mode="clip")


want = np.array(1, "float32")
x = jax.device_put(np.array([1, 2], "float32"), NamedSharding(mesh, P("a")))
i = np.array([0], "uint8")
got = jax.jit(f)(x, i)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
