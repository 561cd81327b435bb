# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""A scatter keeps the rows that it does not write."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (4,)), ("a",))
place = lambda x, *spec: lax.with_sharding_constraint(x, NamedSharding(mesh, P(*spec)))
run = lambda f, *args: jax.jit(f, out_shardings=NamedSharding(mesh, P()))(*args)

x, starts = np.arange(1, 6, dtype="float32")[:, None], np.zeros((1, 1), "int32")
numbers = lax.ScatterDimensionNumbers((1, 2), (), (0,))
add = lambda x, i: lax.scatter_add(
    x,
    i,
    lax.gather(x, i, lax.GatherDimensionNumbers((1, 2), (), (0,)), (1, 1), mode="clip"),
    numbers,
    mode="fill",
)
np.testing.assert_array_equal(
    run(lambda x, i: place(add(place(x, "a"), i)), x, starts)[:, 0], [2, 2, 3, 4, 5], "wrong values"
)
