# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# devices = 2
# ///
"""A call works after another has failed in a callback."""

import contextlib
import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.experimental import io_callback


def refuse_negatives(x):
    if x < 0:
        raise ValueError("it is negative")
    return x


f = jax.pmap(lambda x: io_callback(refuse_negatives, x, x))
with contextlib.suppress(Exception):
    f(np.float32([-1, -1])).block_until_ready()

np.testing.assert_array_equal(f(np.float32([1, 2])), [1, 2], "wrong values")
