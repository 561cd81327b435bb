# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.set_mesh", "jax.sharding.reshard"]
# ///
"""An export with a symbolic batch dimension can hold a reshard."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import jax.numpy as jnp
import numpy as np
from jax import export
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]), ("a",), axis_types=(AxisType.Explicit,))


def f(x):
    return jax.sharding.reshard(x, P())


want = np.array(1, "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array(1, "float32"), NamedSharding(mesh, P()))
    batch = jnp.stack([x, x])
    shape = jax.ShapeDtypeStruct((*export.symbolic_shape("n"), *x.shape), x.dtype, sharding=batch.sharding)
    batched = jax.jit(jax.vmap(lambda x: f(x)))
    got = export.export(batched)(shape).call(batch)[1]
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
