# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 8
# api = ["jax.set_mesh", "jax.shard_map", "jax.sharding.reshard"]
# ///
"""vmap with an Auto spmd_axis_name goes through a shard_map over an Explicit axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(
    np.array(jax.devices()[:8]).reshape(2, 2, 2),
    ("a", "b", "c"),
    axis_types=(AxisType.Auto, AxisType.Explicit, AxisType.Explicit),
)


def f(x):
    def body(x):
        def inner(x):
            return jax.sharding.reshard(x, P())

        return jax.shard_map(
            inner, mesh=mesh, in_specs=P("c"), out_specs=P("c"), axis_names={"c"}, check_vma=False
        )(x)

    return jax.vmap(body, in_axes=1, spmd_axis_name="a")(x)


want = np.array([[[1], [3]], [[2], [4]]], "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array([[[1], [2]], [[3], [4]]], "float32"), NamedSharding(mesh, P("c")))
    got = jax.jit(f)(x)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
