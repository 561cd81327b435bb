# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/openxla/xla/issues/24186"
# devices = 2
# ///
"""In 64-bit mode, a loop can fill a sharded result."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_enable_x64", True)
split = NamedSharding(Mesh(np.array(jax.devices()[:2]), ("a",)), P("a"))
negate = jax.jit(lambda x: lax.map(lambda each: -each, x), out_shardings=split)
np.testing.assert_array_equal(
    negate(jax.device_put(np.arange(4), split)), [0, -1, -2, -3], err_msg="wrong values"
)
