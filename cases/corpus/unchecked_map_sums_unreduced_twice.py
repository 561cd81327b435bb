# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/0e68e5f40c"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""An unchecked shard_map gives a reduced weight its true gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((2, 1), "float32"), NamedSharding(mesh, P("x")))
w = jax.device_put(np.ones((1,), "float32"), NamedSharding(mesh, P(reduced={"x"})))
f = jax.shard_map(jnp.dot, out_specs=P("x"), check_vma=False)

with jax.set_mesh(mesh):
    got = jax.sharding.reshard(jax.jit(jax.grad(lambda w, x: f(x, w).sum()))(w, x), P())

np.testing.assert_array_equal(got, [2])
