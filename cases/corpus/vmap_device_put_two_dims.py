# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# ///
"""vmap of device_put of a pair works when its members are mapped over different dimensions."""

import jax
import numpy as np

x = np.arange(6, dtype="float32").reshape(2, 3)

got = jax.vmap(lambda *pair: jax.device_put(pair), in_axes=(0, 1))(x, x.T)

np.testing.assert_array_equal(got, (x, x), err_msg="wrong values")
