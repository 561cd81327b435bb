# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""pmap with out_axes=-1 stacks along the last dimension, or refuses."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np

x = np.arange(6, dtype="float32").reshape(2, 3)

try:
    got = jax.pmap(lambda x: x, out_axes=-1)(x)
except (AssertionError, TypeError, ValueError):
    sys.exit(0)  # A refusal is right too.

np.testing.assert_array_equal(got, x.T, err_msg="wrong values")
