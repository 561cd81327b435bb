# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.sharding.AxisType", "jax.set_mesh"]
# ///
"""vecdot takes one operand with rows on an Explicit axis and one that is replicated, as a product does."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType
from jax.sharding import PartitionSpec as P

mesh = jax.make_mesh((2,), ("a",), axis_types=(AxisType.Explicit,))
rows = np.float32([[1, 2], [3, 4]])

with jax.set_mesh(mesh):
    x, y = jax.device_put(rows, P("a")), jax.device_put(rows, P())
    control = jax.jit(lambda x, y: (x * y).sum(-1))(x, y)
    np.testing.assert_array_equal(control, [5, 25], err_msg="the control is wrong")
    got = jax.jit(jnp.vecdot)(x, y)

np.testing.assert_array_equal(got, [5, 25], err_msg="wrong values")
