# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/9855a2ee6211deaf7e889b2c166be0194179b758"
# devices = 4
# api = ["jax.shard_map"]
# ///
"""axis_index works in an eager, unchecked shard_map on Explicit axes."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

set_mesh = getattr(jax, "set_mesh", None) or jax.sharding.use_mesh
mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("i", "j"), axis_types=(AxisType.Explicit,) * 2)
f = lambda: jnp.array([jax.lax.axis_index(name) for name in "ij"])

with set_mesh(mesh):
    got = jax.shard_map(f, mesh=mesh, in_specs=(), out_specs=P(("i", "j")), check_vma=False)()

np.testing.assert_array_equal(got, [0, 0, 0, 1, 1, 0, 1, 1])
