# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""psum_scatter counts booleans, as psum does."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np

x = np.array([[True, True], [True, False]])
control = jax.pmap(lambda x: jax.lax.psum(x, "i"), "i")(x)
np.testing.assert_array_equal(control, [[2, 1], [2, 1]], err_msg="the control is wrong")

got = jax.pmap(lambda x: jax.lax.psum_scatter(x, "i"), "i")(x)

np.testing.assert_array_equal(got, [2, 1], err_msg="wrong values")
