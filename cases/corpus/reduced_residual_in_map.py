# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/7bc2afa6e5469a76e0373cd9cf09ace03d292c64"
# devices = 2
# api = ["jax.sharding.reshard", "jax.shard_map", "jax.sharding.PartitionSpec.reduced"]
# ///
"""A shard_map of a reduced array has a gradient that needs a residual."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    x = jax.device_put(np.zeros(4, "float32"), NamedSharding(mesh, P(reduced={"x"})))
    grad = jax.grad(lambda x: jax.shard_map(jnp.sin, out_specs=P(reduced={"x"}))(x).sum())
    np.testing.assert_array_equal(jax.jit(lambda x: jax.sharding.reshard(grad(x), P()))(x), np.ones(4))
