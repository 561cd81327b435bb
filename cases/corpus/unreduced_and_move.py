# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/openxla/shardy/commit/4069e470c94d7b08f129ef1607aa2be8f4c06b53"
# devices = 4
# api = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced", "jax.sharding.reshard"]
# ///
"""A reshard that both makes an axis unreduced and moves another axis compiles."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, reshard
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
x = jax.device_put(np.ones((2, 2), "float32"), NamedSharding(mesh, P("y", None)))

with jax.set_mesh(mesh):
    try:
        jax.jit(lambda x: reshard(x, P(None, "y", unreduced={"x"}))).lower(x).compile()
    except ValueError as error:
        if "only works with the shardy partitioner" not in str(error):
            raise
        print("this release's jit cannot return an unreduced array")
        sys.exit(77)
