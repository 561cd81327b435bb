# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# ///
"""A shard_map has a gradient when a custom_jvp in it returns a constant."""

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map

three = jax.custom_jvp(lambda x: np.float32(3))
three.defjvp(lambda x, t: jax.jvp(lambda x: np.float32(3), x, t))
f = shard_map(lambda x: x + 2 * three(x), mesh=Mesh(jax.devices()[:1], ("a",)), in_specs=P(), out_specs=P())

got = jax.jit(jax.grad(lambda x: f(x).sum()))(np.float32([1]))

np.testing.assert_array_equal(got, [1], "wrong values")
