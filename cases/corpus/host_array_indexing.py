# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/34041"
# memory_kinds = ["pinned_host"]
# ///
"""An array in pinned host memory can be indexed."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

host = NamedSharding(Mesh(np.array(jax.devices()[0]), ()), P(), memory_kind="pinned_host")

got = jax.device_put(jnp.arange(9, dtype="float32").reshape(3, 3), host)[1]

np.testing.assert_array_equal(got, [3, 4, 5], "wrong values")
