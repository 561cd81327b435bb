# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/3b8d8a1bad"
# devices = 4
# api = ["jax.set_mesh"]
# ///
"""A contraction over a dimension that is split over two axes can leave both sums pending."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
x = jax.device_put(np.ones((4, 2), "float32"), NamedSharding(mesh, P(("x", "y"))))

with jax.set_mesh(mesh):
    jax.jit(lambda x: jnp.dot(x.T, x, out_sharding=P(unreduced={"x", "y"}))).trace(x)
