# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""An export with a symbolic batch may hold a psum_scatter."""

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
        return lax.psum_scatter(x, "a")

    return jax.shard_map(lambda x: body(x)[None], mesh=mesh, in_specs=P("a"), out_specs=P("a"))(x)


want = np.array([4, 6], "float32")
x = jax.device_put(np.array([1, 2, 3, 4], "float32"), NamedSharding(mesh, P()))
batch = jnp.stack([x, x])
sizes = (*export.symbolic_shape("n"), *x.shape)
shape = jax.ShapeDtypeStruct(sizes, x.dtype, sharding=batch.sharding)
batched = jax.jit(jax.vmap(lambda x: f(x)))
got = export.export(batched)(shape).call(batch)[1]
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
