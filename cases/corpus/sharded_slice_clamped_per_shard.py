# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/openxla/xla/issues/49122"
# devices = 2
# ///
"""dynamic_slice clamps its start once, however its result is split."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x")
split = lambda x: lax.with_sharding_constraint(x, NamedSharding(mesh, P("x")))
run = lambda f, *args: jax.jit(f, out_shardings=NamedSharding(mesh, P()))(*args)

x = np.arange(6, dtype="float32")
np.testing.assert_array_equal(
    run(lambda x, start: split(lax.dynamic_slice(split(x), [start], [4])), x, np.int32(3)),
    [2, 3, 4, 5],
    "wrong values",
)
