# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# ///
"""A psum that names an axis twice is refused with an exception."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np

try:
    jax.pmap(lambda x: jax.lax.psum(x, ("i", "i")), "i")(np.float32([1, 5]))
except Exception:
    pass
else:
    raise AssertionError("the call is accepted")
