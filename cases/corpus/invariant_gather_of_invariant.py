# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.lax.all_gather(to)", "jax.shard_map"]
# ///
"""all_gather(to='invarying') stacks an operand that is the same on every device, as the plain all_gather
does."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]), ("a",))


def f(x):
    def body(x):
        return lax.all_gather(x, "a", to="invarying")

    return jax.shard_map(body, mesh=mesh, in_specs=P(), out_specs=P())(x)


want = np.array([[1]], "float32")
x = np.array([1], "float32")
try:
    got = jax.jit(f)(x)
except ValueError as error:
    if "unexpected `to` value" not in str(error):
        raise
    print("This release has no to='invarying'.")
    raise SystemExit(77) from None
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
