# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/ba77071584"
# devices = 2
# api = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced", "jax.sharding.reshard"]
# ///
"""A layout constraint keeps the value of an unreduced array."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.layout import Layout, with_layout_constraint
from jax.sharding import AxisType, Mesh, NamedSharding, reshard
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((2, 2), "float32"), NamedSharding(mesh, P("x")))


@jax.jit
def gram(x):
    pending = jnp.einsum("ki,kj->ij", x, x, out_sharding=P(unreduced={"x"}))
    return with_layout_constraint(pending, Layout((1, 0)))


with jax.set_mesh(mesh):
    try:
        pending = gram(x)
    except ValueError as error:
        if "only works with the shardy partitioner" not in str(error):
            raise
        print("this release's jit cannot return an unreduced array")
        sys.exit(77)
    got = reshard(pending, P())

np.testing.assert_array_equal(got, np.full((2, 2), 2), err_msg="wrong values")
