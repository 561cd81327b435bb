# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/1fb2ec4b2408a3683bd56c0954c3be712af4879c"
# devices = 2
# api = ["jax.sharding.reshard", "jax.shard_map", "jax.sharding.PartitionSpec.reduced"]
# ///
"""A reduced array can be transposed in a shard_map, with a gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    w = jax.device_put(np.ones((2, 4), "float32"), NamedSharding(mesh, P(reduced={"x"})))
    x = jax.device_put(np.ones((2, 6), "float32"), NamedSharding(mesh, P(None, "x")))
    f = jax.shard_map(lambda w, x: jnp.dot(w.T, x), out_specs=P(None, "x"))
    grad = jax.grad(lambda w, x: f(w, x).sum())
    np.testing.assert_array_equal(
        jax.jit(lambda w, x: jax.sharding.reshard(grad(w, x), P()))(w, x), np.full((2, 4), 6)
    )
