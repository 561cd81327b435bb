# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/ec1359573a"
# devices = 2
# api = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced", "jax.sharding.reshard"]
# ///
"""An unreduced array does not print one of its parts as if it were its value."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((2, 2), "float32"), NamedSharding(mesh, P("x")))

with jax.set_mesh(mesh):
    try:
        pending = jnp.einsum("ki,kj->ij", x, x, out_sharding=P(unreduced={"x"}))
    except ValueError as error:
        if "only works with the shardy partitioner" not in str(error):
            raise
        print("this release's jit cannot return an unreduced array")
        sys.exit(77)

part = np.ones((2, 2), "float32")
assert str(pending) != str(part), "one partial sum is printed as the value"
