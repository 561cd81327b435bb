# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""A function of a reduced value can be called under a vmap."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones(4, "float32"), NamedSharding(mesh, P(reduced={"x"})))

with jax.set_mesh(mesh):
    jax.jit(jax.vmap(lambda _: jax.jit(lambda x: -x)(x))).trace(np.ones(3))
