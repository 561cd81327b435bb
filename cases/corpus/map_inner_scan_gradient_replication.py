# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# ///
"""A gradient of a scan can be taken inside a checked shard_map."""

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map


def loss(x):
    return lax.scan(lambda v, _: ((v[0] * v[0], v[0]), v[1]), (x, x), length=3)[1][-1].sum()


f = shard_map(jax.grad(loss), mesh=Mesh(jax.devices()[:1], ("a",)), in_specs=P(), out_specs=P())

np.testing.assert_array_equal(jax.jit(f)(np.float32([1])), [2], "wrong values")
