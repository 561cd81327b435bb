# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/eac6699d16ff098fd6096356f9ce881e28a1414d"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""The tangent of a difference is sharded as the difference is."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    x = jax.device_put(np.ones(4, "float32"), NamedSharding(mesh, P("x")))
    f = lambda offset: jax.nn.log_sigmoid(x - offset).sum()
    np.testing.assert_allclose(jax.jit(jax.grad(f))(1.0), -2, rtol=1e-3)
