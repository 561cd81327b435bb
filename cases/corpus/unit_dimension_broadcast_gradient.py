# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/e69ef7b5a071f95b4101098db43c381f2f869f4c"
# api = ["jax.shard_map"]
# ///
"""A sharded dimension of size 1 has a gradient through a broadcast."""

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:1], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    x = jax.device_put(np.ones(1, "float32"), NamedSharding(mesh, P("x")))
    np.testing.assert_array_equal(jax.jit(jax.grad(lambda x: x[:, None].sum()))(x), [1])
