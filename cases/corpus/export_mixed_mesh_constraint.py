# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.set_mesh"]
# ///
"""An export whose result has a sharding constraint on a mixed mesh can be serialized."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import export, lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(
    np.array(jax.devices()[:1]).reshape(1, 1), ("a", "b"), axis_types=(AxisType.Auto, AxisType.Explicit)
)


def f(x):
    return lax.with_sharding_constraint(x, P())


want = np.array([1], "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array([1], "float32"), NamedSharding(mesh, P()))
    stored = export.export(jax.jit(f))(x).serialize()
    got = export.deserialize(stored).call(x)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
