# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""A convolution with a dilated operand works on a split axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:4], "x")
split = lambda x: lax.with_sharding_constraint(x, NamedSharding(mesh, P("x")))
run = lambda f, *args: jax.jit(f, out_shardings=NamedSharding(mesh, P()))(*args)

x, kernel = np.arange(1, 5, dtype="float32"), np.ones((1, 1, 1), "float32")
conv = lambda x: lax.conv_general_dilated(x[None, None], kernel, [3], [(1, 0)], [3])[0, 0]
np.testing.assert_array_equal(run(lambda x: split(conv(split(x))), x), conv(x), "wrong values")
