# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# ///
"""A pmap inside a jit can stack its results along their last dimension."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np

f = jax.jit(jax.pmap(lambda x: x, out_axes=2))

assert f(np.ones((2, 3, 4), "float32")).shape == (3, 4, 2), "the mapped axis is not last"
