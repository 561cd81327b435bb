# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/3688db9994a203d88b1dc5eeefb2af1ff5227fdc"
# devices = 2
# ///
"""make_array_from_process_local_data refuses data that cannot fill its global shape."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

sharding = NamedSharding(Mesh(jax.devices()[:2], "a"), P("a"))

with np.testing.assert_raises(ValueError):
    got = jax.make_array_from_process_local_data(sharding, np.arange(4, dtype="float32"), (6,))
    raise AssertionError(f"an error is not raised: it gives {got.tolist()}")
