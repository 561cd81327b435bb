# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""An export with a symbolic batch dimension can hold a shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import jax.numpy as jnp
import numpy as np
from jax import export, lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def f(x):
    def body(x):
        def inner(x):
            return x + lax.axis_index("v").astype(x.dtype)

        return jax.shard_map(inner, mesh=mesh, in_specs=P(), out_specs=P())(x)

    return jax.vmap(body, axis_name="v")(x)


want = np.array([[[1]]], "float32")
x = jax.device_put(np.array([[[1]]], "float32"), NamedSharding(mesh, P()))
batch = jnp.stack([x, x])
shape = jax.ShapeDtypeStruct((*export.symbolic_shape("n"), *x.shape), x.dtype, sharding=batch.sharding)
batched = jax.jit(jax.vmap(lambda x: f(x)))
got = export.export(batched)(shape).call(batch)[1]
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
