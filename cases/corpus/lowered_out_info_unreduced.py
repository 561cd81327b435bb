# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.reshard", "jax.lax.reduce_sum(out_sharding)"]
# ///
"""A Lowered describes an unreduced result by its own shape."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType
from jax.sharding import PartitionSpec as P

mesh = jax.make_mesh((2,), ("i",), axis_types=(AxisType.Explicit,), devices=jax.devices()[:2])
with jax.set_mesh(mesh):
    x = jax.device_put(np.float32([1, 2, 3, 4]), P("i"))
    f = jax.jit(lambda x: jax.lax.reduce_sum(x, (0,), out_sharding=P(unreduced={"i"})))

    info = f.lower(x).out_info

assert not isinstance(info, list), "the result is described as a list of its stacked parts"
assert info.shape == (), "the result has another shape"
