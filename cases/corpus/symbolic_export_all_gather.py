# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.shard_map"]
# ///
"""An untiled all_gather must lower when its operand has a symbolic dimension."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import jax.numpy as jnp
import numpy as np
from jax import export, lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]), ("a",))


def f(x):
    def body(x):
        return lax.all_gather(x, "a")

    return jax.shard_map(body, mesh=mesh, in_specs=P(), out_specs=P("a"))(x)


want = np.array([1], "float32")
x = jax.device_put(np.array(1, "float32"), NamedSharding(mesh, P()))
batch = jnp.stack([x, x])
sizes = (*export.symbolic_shape("n"), *x.shape)
shape = jax.ShapeDtypeStruct(sizes, x.dtype, sharding=batch.sharding)
batched = jax.jit(jax.vmap(lambda x: f(x)))
got = export.export(batched)(shape).call(batch)[1]
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
