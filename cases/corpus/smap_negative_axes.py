# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh", "jax.smap"]
# ///
"""smap with an axis of -1 splits the last dimension, or refuses."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh

mesh = Mesh(jax.devices()[:2], ("x",))
x = np.float32([[1, 2], [4, 8]])


def subtract_block_sums(axis):
    mapped = jax.smap(lambda x: x - x.sum(), in_axes=axis, out_axes=axis, axis_name="x")
    return jax.jit(mapped)(x)


with jax.set_mesh(mesh):
    want = subtract_block_sums(1)
    try:
        got = subtract_block_sums(-1)
    except (TypeError, ValueError):
        sys.exit(0)  # A refusal is right too.

np.testing.assert_array_equal(got, want, err_msg="wrong values")
