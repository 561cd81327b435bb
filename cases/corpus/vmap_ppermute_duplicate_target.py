# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# ///
"""ppermute over a vmap refuses a permutation that names a target twice, as it does over devices."""

import sys

import jax
import numpy as np


def send(x):
    return jax.lax.ppermute(x, "i", [(0, 1), (1, 1), (2, 0)])


try:
    got = jax.vmap(send, axis_name="i")(np.float32([1, 2, 3]))
except ValueError:
    sys.exit(0)

raise AssertionError(f"a repeated target is accepted, and gives {got}")
