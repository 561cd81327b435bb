# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.set_mesh", "jax.shard_map", "jax.sharding.reshard"]
# ///
"""A program that runs also passes jax_enable_checks."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_enable_checks", True)
mesh = Mesh(
    np.array(jax.devices()[:1]).reshape(1, 1), ("a", "b"), axis_types=(AxisType.Explicit, AxisType.Explicit)
)


def f(x):
    def body(x):
        x = jax.sharding.reshard(x, P("b"))

        def inner(x):
            return x + lax.axis_index("v").astype(x.dtype)

        return jax.shard_map(inner, mesh=mesh, in_specs=P("b"), out_specs=P("b"), axis_names={"b"})(x)

    return jax.vmap(body, axis_name="v")(x)


want = np.array([[[7]]], "int32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array([[[7]]], "int32"), NamedSharding(mesh, P("a")))
    got = jax.jit(f)(x)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
