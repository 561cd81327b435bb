# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""A scan between two shard_maps has a gradient when the inner one asks for the index of the outer axis."""

import os
import signal

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]).reshape(2, 1), ("a", "b"))


def scaled(x):
    return x * (lax.axis_index("a") + 1)


def loop(x):
    inner = jax.shard_map(scaled, in_specs=P("b"), out_specs=P("b"), axis_names={"b"})
    return lax.scan(lambda carry, _: (carry, inner(x)), 0, length=2)[1][1]


signal.setitimer(signal.ITIMER_PROF, 3)  # Ends the process after that many seconds of CPU time.
outer = jax.shard_map(loop, mesh=mesh, in_specs=P(), out_specs=P("a"), axis_names={"a"})
with jax.set_mesh(mesh) if hasattr(jax, "set_mesh") else jax.sharding.use_mesh(mesh):
    got = jax.jit(jax.grad(lambda x: outer(x).sum()))(np.ones(1, "float32"))
signal.setitimer(signal.ITIMER_PROF, 0)
np.testing.assert_array_equal(got, [3], err_msg="wrong values")
