# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/openxla/xla/issues/42481"
# devices = 4
# api = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced", "jax.sharding.reshard"]
# ///
"""The gradient of a lookup in a reduced table counts how often each row is used."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]).reshape(2, 2), ("a", "b"), axis_types=(AxisType.Explicit,) * 2)
rows = np.array([[0, 2], [3, 2]], "int32")


def total(table, rows):
    table = jax.sharding.reshard(table, P("b", None, reduced={"a"}))
    return table.at[rows].get(out_sharding=P("a", "b", None)).sum()


with jax.set_mesh(mesh):
    table = jax.device_put(np.ones((4, 2), "float32"), P("b", None))
    gradient = jax.jit(jax.grad(total))(table, jax.device_put(rows, P("a", "b")))
np.testing.assert_array_equal(np.asarray(gradient)[:, 0], [1, 0, 2, 1], err_msg="wrong values")
