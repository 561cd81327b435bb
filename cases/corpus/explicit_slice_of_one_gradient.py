# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""A slice of one element of a split array has a gradient, or is refused at once."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"
import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))


def f(x):
    def body(x):
        return lax.slice(x, (1,), (2,))

    return jax.grad(lambda x: body(x).sum())(x)


want = np.array([0, 1], "float32")
with jax.set_mesh(mesh):
    x = jax.device_put(np.array([1, 2], "float32"), NamedSharding(mesh, P("a")))
    try:
        got = jax.jit(f)(x)
    except Exception as error:
        if "slicing on sharded dims" not in str(error):
            raise
        raise SystemExit(0) from None
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"the result is {got.dtype}{got.shape}"
    np.testing.assert_array_equal(got, want, err_msg="wrong values")
    for shard in got.addressable_shards:
        np.testing.assert_array_equal(shard.data, want[shard.index], err_msg="wrong values in a replica")
