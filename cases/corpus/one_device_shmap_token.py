# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/0f5e952975a15435a4e71395c45f4f3998ab79d9"
# options = ["jax_use_shardy_partitioner"]
# ///
"""With Shardy, an ordered callback runs in a shard_map over one device."""

import sys

import jax
import numpy as np
from jax.experimental import io_callback
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    from jax import shard_map
else:
    from jax.experimental.shard_map import shard_map

jax.config.update("jax_use_shardy_partitioner", True)
mesh = Mesh(jax.devices()[:1], ("x",))


def body(x):
    io_callback(lambda x: None, None, x, ordered=True)
    return x + 1


try:
    got = jax.jit(shard_map(body, mesh=mesh, in_specs=P("x"), out_specs=P("x")))(np.ones(2, "float32"))
except AttributeError as error:
    if "'NoneType' object has no attribute 'Mesh" not in str(error):
        raise
    print("this release is built without Shardy")
    sys.exit(77)

np.testing.assert_array_equal(got, [2, 2], err_msg="wrong values")
