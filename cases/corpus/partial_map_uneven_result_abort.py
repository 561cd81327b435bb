# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""A partly manual shard_map can return a value that is constrained unevenly."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]).reshape(2, 2), ("a", "b"))
specs = dict(mesh=mesh, in_specs=P(None, "a"), out_specs=P(None, "a"))

if hasattr(jax, "shard_map"):
    body = lambda x: lax.with_sharding_constraint(x, NamedSharding(jax.sharding.get_abstract_mesh(), P("b")))
    f = jax.shard_map(body, axis_names={"a"}, **specs)
else:
    from jax.experimental.shard_map import shard_map

    body = lambda x: lax.with_sharding_constraint(x, NamedSharding(mesh, P("b")))
    f = shard_map(body, auto=frozenset("b"), check_rep=False, **specs)

np.testing.assert_array_equal(jax.jit(f)(np.float32([[1, 2]])), [[1, 2]], "wrong values")
