# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/29162"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""A shard_map that closes over an array on an Explicit mesh works, or is refused."""

import contextlib
import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))
w = jax.device_put(np.float32([1, 2, 3]), NamedSharding(mesh, P()))
x = jax.device_put(np.ones((2, 3), "float32"), NamedSharding(mesh, P("a")))


def f(w, x):
    return jax.shard_map(lambda x: (w * x).sum(1), mesh=mesh, in_specs=P("a"), out_specs=P("a"))(x)


jax.sharding.set_mesh(mesh)
for g in (f, jax.jit(f)):
    with contextlib.suppress(NotImplementedError):
        np.testing.assert_array_equal(g(w, x), [6, 6], "wrong values")
