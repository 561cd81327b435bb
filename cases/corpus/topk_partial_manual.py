# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""top_k works in a shard_map that leaves an axis automatic."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"))
values = np.arange(64, dtype="float32").reshape(4, 16)
x = jax.device_put(values, NamedSharding(mesh, P("x", "y")))


def largest(x):
    return jax.lax.top_k(x, 2)[0]


if hasattr(jax, "shard_map"):
    mapped = jax.shard_map(
        largest, mesh=mesh, in_specs=P("x"), out_specs=P("x"), axis_names={"x"}, check_vma=False
    )
else:
    from jax.experimental.shard_map import shard_map

    mapped = shard_map(largest, mesh, P("x"), P("x"), check_rep=False, auto=frozenset("y"))

np.testing.assert_array_equal(jax.jit(mapped)(x), values[:, [15, 14]], err_msg="wrong values")
