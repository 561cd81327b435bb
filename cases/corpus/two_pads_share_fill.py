# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""Two pads of one sharded array each use their own fill value."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]), ("x",))
split = NamedSharding(mesh, P("x"))
x = np.arange(16, dtype=np.float32)


def f(x):
    return lax.pad(x, np.float32(-1), [(2, 2, 0)]), lax.pad(x, np.float32(-7), [(2, 2, 0)])


a, b = jax.jit(f, out_shardings=split)(jax.device_put(x, split))
np.testing.assert_array_equal(a, np.pad(x, 2, constant_values=-1), "wrong values")
np.testing.assert_array_equal(b, np.pad(x, 2, constant_values=-7), "wrong values")
