# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.reshard", "jax.sharding.UnreducedKind"]
# ///
"""An export whose result is unreduced can be called."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import export
from jax.sharding import AxisType, UnreducedKind
from jax.sharding import PartitionSpec as P

mesh = jax.make_mesh((2,), ("i",), axis_types=(AxisType.Explicit,), devices=jax.devices()[:2])
with jax.set_mesh(mesh):
    x = jax.device_put(np.float32([1, 2, 3, 4]), P("i"))
    pending = P(unreduced={"i"}, unreduced_kind=UnreducedKind.sum)
    f = jax.jit(lambda x: jax.lax.reduce_sum(x, (0,), out_sharding=pending))
    exported = export.export(f)(x)

    got = jax.jit(lambda x: jax.reshard(exported.call(x), P()))(x)

np.testing.assert_array_equal(got, 10, err_msg="wrong values")
