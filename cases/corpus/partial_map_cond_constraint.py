# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# api = ["jax.set_mesh"]
# ///
"""A branch may end with a sharding constraint, also in a partly manual shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]).reshape(2, 2), ("a", "b"))


def f(x, i):
    def body(x):
        def inner(x):
            def innermost(x):
                return lax.with_sharding_constraint(x, P("b"))

            return lax.cond(i > 0, innermost, lambda x: -innermost(x), x)

        return lax.map(inner, x)

    return jax.shard_map(body, mesh=mesh, in_specs=P(), out_specs=P(), axis_names={"a"})(x)


want = np.array([[[1]]], "float32")
x = jax.device_put(np.array([[[1]]], "float32"), NamedSharding(mesh, P()))
i = np.array(1, "int32")
try:
    with jax.set_mesh(mesh):
        got = jax.jit(f)(x, i)
except NotImplementedError as refusal:
    print(refusal)
    raise SystemExit(77) from None
assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
np.testing.assert_array_equal(got, want, err_msg="wrong values")
for shard in got.addressable_shards:
    np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
