# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.set_mesh", "jax.shard_map", "jax.sharding.PartitionSpec.reduced", "jax.sharding.reshard"]
# ///
"""An operation on a reduced array must work, or say that it cannot."""

import contextlib
import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(
    np.array(jax.devices()[:1]).reshape(1, 1), ("a", "b"), axis_types=(AxisType.Explicit, AxisType.Explicit)
)


def f(x):
    def body(x):
        x = jax.sharding.reshard(x, P(None, None, reduced={"a"}))

        def inner(x):
            return lax.reduce_window(x, x.dtype.type(0), lambda p, q: q + p, (1,), (1,), [(0, 0)])

        return lax.scan(lambda c, row: (c, inner(row)), 0, x)[1]

    return jax.shard_map(body, mesh=mesh, in_specs=P(), out_specs=P(), axis_names={"b"})(x)


with jax.set_mesh(mesh), contextlib.suppress(NotImplementedError):
    x = jax.device_put(np.array([[1]], "float32"), NamedSharding(mesh, P()))
    np.testing.assert_array_equal(jax.jit(f)(x), [[1]], err_msg="wrong values")
