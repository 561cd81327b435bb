# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""A solve with a shared operator and a right-hand side for each device has a gradient under shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def body(a, b):
    return lax.custom_linear_solve(lambda v: a * v, b, lambda _, v: v / a, symmetric=True)


solve = jax.shard_map(body, mesh=mesh, in_specs=(P(), P("a")), out_specs=P("a"))

got = jax.jit(jax.grad(lambda a: solve(a, np.float32([1, 8])).sum()))(np.float32([2]))

np.testing.assert_allclose(got, [-9 / 4], rtol=1e-5, err_msg="wrong values")
