# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.set_mesh", "jax.shard_map"]
# ///
"""A constraint on the Auto axes of a value can be differentiated."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(
    np.array(jax.devices()[:1]).reshape(1, 1), ("a", "b"), axis_types=(AxisType.Auto, AxisType.Explicit)
)


def f(x):
    def body(x):
        def inner(x):
            return x + lax.axis_index("b").astype(x.dtype)

        x = jax.shard_map(inner, mesh=mesh, in_specs=P(), out_specs=P("b"), axis_names={"b"})(x)
        return lax.with_sharding_constraint(x, P())

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([1], "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array([1], "float32"), NamedSharding(mesh, P()))
    got = f(x)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
