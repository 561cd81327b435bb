# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""The error of a shard_map on an Explicit axis gives its message."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import checkify
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))
f = checkify.checkify(
    jax.shard_map(jnp.log, mesh=mesh, in_specs=P("a"), out_specs=P("a")), checkify.nan_checks
)

error, _ = jax.jit(f)(jax.device_put(np.float32([1, -1]), NamedSharding(mesh, P("a"))))

assert "nan" in error.get(), "the NaN is not reported"
