# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.lax.dot_general(out_sharding)", "jax.set_mesh"]
# ///
"""A product with out_sharding has a batch of tangents."""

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
        return lax.dot_general(x, x, (((), ()), ((1,), (1,))), out_sharding=P())

    return jax.vmap(lambda t: jax.jvp(body, (x,), (t,))[1])(jnp.stack([x, 3 - x]))[1]


want = np.array([[[4]]], "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array([[1]], "float32"), NamedSharding(mesh, P()))
    got = jax.jit(f)(x)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
