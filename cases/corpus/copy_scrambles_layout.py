# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.experimental.layout.Layout(major_to_minor)"]
# ///
"""A copy of a column-major array has the same values."""

import jax
import numpy as np
from jax.experimental.layout import Format, Layout
from jax.sharding import SingleDeviceSharding

x = np.arange(6, dtype="float32").reshape(2, 3)
columns = jax.device_put(x, Format(Layout((1, 0)), SingleDeviceSharding(jax.devices()[0])))

copied = jax.device_put(columns, may_alias=False)

np.testing.assert_array_equal(copied, x, "the host reads other values")
