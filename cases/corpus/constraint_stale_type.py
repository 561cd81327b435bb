# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/9e74132a8ed573fd2ab8cbbd5d987bacfd80e0c8"
# api = ["jax.sharding.AxisType"]
# ///
"""A value that is constrained to one device has no mesh in its type."""

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

device = jax.devices()[0]
x = jax.device_put(np.ones(2), NamedSharding(Mesh([device], "a"), P()))

constrain = lambda x: jax.lax.with_sharding_constraint(x, SingleDeviceSharding(device))
(got,) = jax.make_jaxpr(constrain)(x).out_avals

assert got.sharding.mesh.empty, f"the type has {got.sharding.mesh}"
