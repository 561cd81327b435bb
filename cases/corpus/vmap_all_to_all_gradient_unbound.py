# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""all_to_all over a vmap's axis must have a gradient inside a shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def f(x):
    def body(x):
        def inner(x):
            def innermost(x):
                return lax.all_to_all(x, "v", 0, 0)

            return jax.vmap(innermost, axis_name="v")(x)

        return jax.shard_map(inner, mesh=mesh, in_specs=P(None, "a"), out_specs=P("a"))(x)

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([[1, 1]], "float32")
x = np.array([[1, 2]], "float32")
got = jax.jit(f)(x)
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
