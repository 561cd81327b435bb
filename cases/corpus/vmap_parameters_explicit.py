# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/b05e7a6e2123f9f4f94ec1e5a79b32e0bdb42484"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""choice can be vmapped over probabilities that are sharded over an Explicit axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

set_mesh = getattr(jax, "set_mesh", None) or jax.sharding.use_mesh
mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
rows = jax.device_put(np.full((2, 4), 0.25, "float32"), NamedSharding(mesh, P("x")))
draw = jax.jit(jax.vmap(lambda key, p: jax.random.choice(key, 4, p=p), (None, 0)))
key = jax.random.key(0)

with set_mesh(mesh):
    traced = draw.trace(key, rows)

assert traced.jaxpr.out_avals[0].shape == (2,), "not one draw for each row"
