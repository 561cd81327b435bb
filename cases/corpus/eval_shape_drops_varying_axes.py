# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/cb44677bdf26a9650c2b89ee54c3f399251fadd6"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""eval_shape in a shard_map tells which axes a value varies over."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x")


def f(x):
    zeros = jnp.zeros_like(jax.eval_shape(lambda x: x * 2, x))
    return lax.fori_loop(0, 2, lambda _, total: total + x, zeros)


np.testing.assert_array_equal(
    jax.shard_map(f, mesh=mesh, in_specs=P("x"), out_specs=P("x"))(jnp.ones(2)), [2, 2]
)
