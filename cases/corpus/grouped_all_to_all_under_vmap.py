# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 4
# ///
"""all_to_all with axis_index_groups works under a vmap that it does not name."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np

x = np.arange(24).reshape(4, 3, 2)
exchange = lambda x: jax.lax.all_to_all(x, "i", 0, 0, axis_index_groups=[[0, 1], [2, 3]])

got = jax.pmap(jax.vmap(exchange), "i")(x)

np.testing.assert_array_equal(got, x.reshape(2, 2, 3, 2).swapaxes(1, 3).reshape(4, 3, 2))
