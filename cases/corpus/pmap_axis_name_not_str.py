# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""pmap takes any hashable object as its axis name, as its docstring says."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np

name = object()

got = jax.pmap(lambda x: jax.lax.psum(x, name), axis_name=name)(np.float32([1, 2]))

np.testing.assert_array_equal(got, [3, 3], err_msg="wrong values")
