# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/44ef14da8f15ec1d5487e8e772771d99269019cd"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""With out_shardings=None the compiler chooses the sharding, whether or not a mesh is current."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x")
x = jax.device_put(np.arange(2), NamedSharding(mesh, P("x")))

with jax.set_mesh(mesh) if hasattr(jax, "set_mesh") else jax.sharding.use_mesh(mesh):
    y = jax.jit(lambda x: x * 2, out_shardings=None)(x)

assert y.sharding.is_equivalent_to(x.sharding, 1), f"the result has {y.sharding}"
