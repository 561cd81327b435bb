# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/f7faaa81befd9cd47013dd93ada25ae0bf00dcb7"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""vmap of switch broadcasts an unmapped operand over the Explicit batch."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    indices = jax.device_put(np.array([0, 1]), NamedSharding(mesh, P("x")))
    f = lambda index: lax.switch(index, [lambda x: x + 1, lambda x: x + 2], jnp.float32(1))
    np.testing.assert_array_equal(jax.vmap(f)(indices), [2, 3])
