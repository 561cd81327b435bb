# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.set_mesh", "jax.shard_map"]
# ///
"""An eager shard_map must work under vmap and jvp on Explicit axes."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]), ("a",), axis_types=(AxisType.Explicit,))


def f(x):
    def body(x):
        def inner(x):
            def innermost(x):
                return lax.pad(x, x.dtype.type(0), [(0, 0, 0), (0, 0, 0), (0, 0, 0), (0, 0, 0)])

            return jax.vmap(innermost)(x)

        return jax.shard_map(inner, mesh=mesh, in_specs=P(), out_specs=P())(x)

    return jax.vmap(lambda t: jax.jvp(body, (x,), (t,))[1])(jnp.stack([x, 3 - x]))[1]


want = np.array([[[[[2]]]]], "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array([[[[[1]]]]], "float32"), NamedSharding(mesh, P()))
    got = f(x)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
