# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/07585ef42b5544c50474e56a3809a42a4467625f"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""dynamic_update_slice of sharded arrays has a gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    x = jax.device_put(np.ones(4, "float32"), NamedSharding(mesh, P("x")))
    update = jax.device_put(np.ones(2, "float32"), NamedSharding(mesh, P("x")))
    np.testing.assert_array_equal(
        jax.grad(lambda x, u: lax.dynamic_update_slice(x, u, (1,)).sum())(x, update), [1, 0, 0, 1]
    )
