# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/53a4d8740e7201081e0709b9f5b8ff20e72dab54"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""The gradient of a reduced weight that is resharded for a shard_map compiles."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, reshard
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:2], (1, 2, 1)), ("x", "y", "z"), axis_types=(AxisType.Explicit,) * 3)
w = jax.device_put(np.ones((4, 4), "float32"), NamedSharding(mesh, P(None, "z", reduced={"x", "y"})))
x = jax.device_put(np.ones((2, 4), "float32"), NamedSharding(mesh, P("y")))


def loss(w, x):
    product = jax.shard_map(jnp.matmul, in_specs=(P("y"), P()), out_specs=P("y"))
    return product(x, reshard(w, P())).sum()


with jax.set_mesh(mesh):
    jax.jit(jax.grad(loss)).lower(w, x).compile()
