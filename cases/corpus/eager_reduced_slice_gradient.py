# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.lax.pcast"]
# ///
"""A dynamic slice of a reduced array has an eager gradient, or is refused in words."""

import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:1]).reshape(1, 1), ("a", "b"), axis_types=(AxisType.Explicit,) * 2)


def f(x):
    return lax.dynamic_slice(jax.sharding.reshard(x, P(None, reduced={"a"})), [0], [1]).sum()


with jax.set_mesh(mesh):
    try:
        got = jax.grad(f)(jax.device_put(np.float32([1]), P()))
    except Exception as error:
        if type(error).__name__ != "ShardingTypeError":
            raise
    else:
        np.testing.assert_array_equal(got, [1], "wrong values")
