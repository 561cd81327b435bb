# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/8e728be6f0"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""A jit can return a scalar whose sum is pending."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((4,), "float32"), NamedSharding(mesh, P("x")))

with jax.set_mesh(mesh):
    jax.jit(lambda x: jnp.dot(x, x, out_sharding=P(unreduced={"x"})))(x)
