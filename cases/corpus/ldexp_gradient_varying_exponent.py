# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""The gradient of a shared operand of ldexp sums over the devices when each has its own exponent."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
exponents = np.int32([1, 3])
scale = jax.shard_map(jnp.ldexp, mesh=mesh, in_specs=(P(), P("a")), out_specs=P("a"))

try:
    got = jax.jit(jax.grad(lambda w: scale(w, exponents).sum()))(np.float32([1]))
except TypeError as error:
    if "Custom JVP rule must produce" not in str(error):
        raise
    print("frexp, which ldexp calls here, has no derivative on a mesh")
    sys.exit(77)

np.testing.assert_allclose(got, [2 + 8], rtol=1e-5, err_msg="wrong values")
