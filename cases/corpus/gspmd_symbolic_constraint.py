# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# ///
"""An export with a symbolic dimension may have a constraint, with the older partitioner too."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import jax.numpy as jnp
import numpy as np
from jax import export, lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_use_shardy_partitioner", False)
mesh = Mesh(np.array(jax.devices()[:1]), ("a",))


def f(x):
    return lax.with_sharding_constraint(x, NamedSharding(mesh, P()))


want = np.array(1, "float32")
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
