# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/openxla/shardy/commit/091542f40975733ba3ccb8179525b662e29d505a"
# devices = 2
# api = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced", "jax.sharding.reshard"]
# ///
"""A result that out_shardings makes unreduced keeps its value, or is refused."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.float32([1, 2]), NamedSharding(mesh, P()))
double = jax.jit(lambda x: x * 2, out_shardings=NamedSharding(mesh, P(unreduced={"x"})))

with jax.set_mesh(mesh):
    try:
        pending = double(x)
    except (ValueError, NotImplementedError) as error:
        if "unreduced" not in str(error).lower():
            raise
        sys.exit(0)  # A refusal is right too.

got = sum(np.asarray(shard.data) for shard in pending.addressable_shards)
np.testing.assert_array_equal(got, [2, 4], err_msg="wrong values")
