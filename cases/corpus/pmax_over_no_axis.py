# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/c54aa850874ed7756d839ac2a96528a8a8eb2eb9"
# api = ["jax.shard_map"]
# ///
"""pmax over an empty tuple of axes returns its operand, as psum does."""

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

x = np.arange(2.0)
f = jax.shard_map(
    lambda x: jax.lax.pmax(x, ()), mesh=Mesh(jax.devices()[:1], "i"), in_specs=P("i"), out_specs=P("i")
)

np.testing.assert_array_equal(jax.jit(f)(x), x)
