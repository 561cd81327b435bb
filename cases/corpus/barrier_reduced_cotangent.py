# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""A barrier on reduced values has a gradient."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))
f = lambda x: lax.optimization_barrier((x, -x))[0]

with jax.set_mesh(mesh):
    x = jax.device_put(np.float32([1, 2]), P(reduced={"a"}))
    try:
        jax.jit(jax.grad(lambda x: jax.sharding.reshard(f(x), P("a")).sum())).trace(x)
    except NotImplementedError as error:
        print(error)
        sys.exit(77)
