# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.reshard", "jax.sharding.UnreducedKind"]
# ///
"""An export that takes a reduced weight has the gradient that its jit has."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import export
from jax.sharding import AxisType, UnreducedKind
from jax.sharding import PartitionSpec as P

mesh = jax.make_mesh((2,), ("i",), axis_types=(AxisType.Explicit,), devices=jax.devices()[:2])
with jax.set_mesh(mesh):
    x = jax.device_put(np.float32([[1, 2], [3, 4]]), P("i"))
    w = jax.device_put(np.ones(2, "float32"), P(reduced={"i"}))
    loss = jax.jit(lambda w, x: (x @ w).sum())
    assert jax.grad(loss)(w, x).sharding.spec.unreduced_kind == UnreducedKind.sum, "the control is wrong"
    exported = export.export(loss)(w, x)

    got = jax.jit(lambda w, x: jax.reshard(jax.grad(exported.call)(w, x), P()))(w, x)

np.testing.assert_array_equal(got, [4, 6], err_msg="wrong values")
