# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# ///
"""A backward rule may use the name of the vmap that its function ran under."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]), ("a",))


def f(x):
    def body(x):
        def inner(x):
            def innermost(x):
                return lax.psum(x, "v")

            g = jax.custom_vjp(innermost)
            g.defvjp(lambda x: (innermost(x), x), lambda x, ct: jax.vjp(innermost, x)[1](ct))
            return g(x)

        return jax.vmap(inner, in_axes=None, axis_size=1, axis_name="v")(x)

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array(1, "float32")
x = jax.device_put(np.array(1, "float32"), NamedSharding(mesh, P()))
got = jax.jit(f)(x)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
