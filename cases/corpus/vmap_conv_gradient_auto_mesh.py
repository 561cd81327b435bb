# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/32157"
# ///
"""A convolution has a gradient for each example, also on an Auto mesh."""

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

shared = NamedSharding(Mesh(jax.devices()[:1], ("a",)), P())
w, x = jax.device_put([np.ones((1, 1, 3), "float32"), np.ones((6, 1, 4), "float32")], shared)

got = jax.vmap(jax.grad(lambda w, x: lax.conv(x[None], w, [1], "VALID").sum()), (None, 0))(w, x)

np.testing.assert_array_equal(got, np.full((6, 1, 1, 3), 2), "wrong values")
