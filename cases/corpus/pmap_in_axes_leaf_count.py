# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""pmap applies each entry of in_axes to its own argument when one argument is None and another is a pair."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np


def add(state, pair):
    return pair[0] + pair[1]


x = np.float32([1, 2])

got = jax.pmap(add, in_axes=(None, 0))(None, (x, x))

np.testing.assert_array_equal(got, x + x, err_msg="wrong values")
