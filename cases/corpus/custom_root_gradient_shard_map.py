# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""A root that is sought from a constant guess has a gradient under a checked shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def root(a):
    guess = jnp.zeros((), "float32")
    solve = lambda f, x: x - f(x)
    tangent_solve = lambda g, y: y / g(jnp.ones_like(y))
    return lax.custom_root(lambda x: x - a[0], guess, solve, tangent_solve)[None]


roots = jax.shard_map(root, mesh=mesh, in_specs=P("a"), out_specs=P("a"))

got = jax.jit(jax.grad(lambda a: roots(a).sum()))(np.float32([1, 8]))

np.testing.assert_allclose(got, [1, 1], rtol=1e-5, err_msg="wrong values")
