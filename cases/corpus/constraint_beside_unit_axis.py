# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""A partly manual shard_map may constrain a value over an automatic axis of size one."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh, x = Mesh(np.array(jax.devices()[:2]).reshape(1, 2), ("a", "b")), np.arange(8, dtype="float32")
place = lambda x: jax.lax.with_sharding_constraint(x, NamedSharding(jax.sharding.get_abstract_mesh(), P("a")))

got = jax.jit(jax.shard_map(place, mesh=mesh, in_specs=P("b"), out_specs=P("b"), axis_names={"b"}))(x)

np.testing.assert_array_equal(got, x, err_msg="wrong values")
