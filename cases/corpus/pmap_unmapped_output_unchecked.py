# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/21671"
# devices = 2
# ///
"""pmap refuses out_axes=None for a result that differs between devices, as vmap does."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np

try:
    got = jax.pmap(lambda x: x, out_axes=None)(np.float32([1, 5]))
except ValueError:
    pass
else:
    raise AssertionError(f"the call is accepted, and gives {got}")
