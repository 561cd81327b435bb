# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/39301"
# devices = 4
# ///
"""Two concatenations may share an operand when each shard holds one element."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:4], "x")

x = jax.device_put(np.arange(4, dtype="float32"), NamedSharding(mesh, P("x")))
rolled = lambda x, k: lax.concatenate(
    [lax.pad(x, np.float32(0), [(-k, 0, 0)]), lax.pad(x, np.float32(0), [(0, k - 4, 0)])], 0
)
np.testing.assert_array_equal(jax.jit(lambda x: rolled(x, 3) + rolled(x, 1))(x), [4, 2, 4, 2], "wrong values")
