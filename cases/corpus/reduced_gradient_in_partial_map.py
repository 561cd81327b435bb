# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.set_mesh", "jax.shard_map", "jax.sharding.PartitionSpec.reduced", "jax.sharding.reshard"]
# ///
"""A value may be marked reduced over an Explicit axis that a shard_map leaves alone."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(
    np.array(jax.devices()[:1]).reshape(1, 1), ("a", "b"), axis_types=(AxisType.Explicit, AxisType.Explicit)
)


def f(x):
    def body(x):
        x = jax.sharding.reshard(x, P("b"))

        def inner(x):
            def innermost(x):
                x = jax.sharding.reshard(x, P(None, reduced={"a"}))
                return lax.psum_scatter(x, "b", tiled=True)

            return jax.vmap(innermost)(x)

        return jax.shard_map(inner, mesh=mesh, in_specs=P("b"), out_specs=P("b"), axis_names={"b"})(x)

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([[1]], "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array([[1]], "float32"), NamedSharding(mesh, P()))
    got = jax.jit(f)(x)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
