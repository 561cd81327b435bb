# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""An ordered callback takes a sharded argument."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.experimental import io_callback
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
x = jax.device_put(np.ones((4, 2), "float32"), NamedSharding(mesh, P("x")))
f = jax.jit(lambda x: (x, io_callback(np.negative, x, x, ordered=True)))

np.testing.assert_array_equal(f(x)[1], -np.ones((4, 2)))
