# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.shard_map"]
# ///
"""A vmap may lie along an axis that the shard_map around it leaves automatic."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]).reshape(1, 1), ("a", "b"))


def f(x):
    def body(x):
        def inner(x):
            return x + lax.axis_index("v").astype(x.dtype)

        return jax.vmap(inner, axis_name="v", spmd_axis_name="b")(x)

    return jax.shard_map(body, mesh=mesh, in_specs=P(), out_specs=P(), axis_names={"a"})(x)


want = np.array([1], "float32")
x = jax.device_put(np.array([1], "float32"), NamedSharding(mesh, P()))
try:
    with jax.disable_jit():
        got = f(x)
except NotImplementedError as refusal:
    print(refusal)
    raise SystemExit(77) from None
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
