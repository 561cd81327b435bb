# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/b26a9b42f88bc87355a6544e9f5a9bfbcee123a5"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""vmap of the gradient through a conversion keeps the batch in its place."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    x = jax.device_put(np.ones((4, 2, 3), "float16"), NamedSharding(mesh, P("x")))
    grad = jax.grad(jax.jit(lambda x, w: (x.astype("float32") @ w).sum()))
    np.testing.assert_array_equal(jax.vmap(grad, (None, 0))(x, jnp.ones((2, 3, 1))), np.ones((2, 4, 2, 3)))
