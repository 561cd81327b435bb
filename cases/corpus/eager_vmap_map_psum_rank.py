# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 4
# api = ["jax.set_mesh"]
# ///
"""Outside a jit, one psum can span a vmap's axis and that of a partly manual shard_map within it."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]).reshape(2, 2), ("a", "b"), axis_types=(AxisType.Explicit,) * 2)


@jax.shard_map(mesh=mesh, in_specs=P(), out_specs=P("b"), axis_names={"b"}, check_vma=False)
def total(x):
    return lax.psum(x, ("b", "batch"))[None]


with jax.set_mesh(mesh):
    got = jax.vmap(total, axis_name="batch")(jnp.array([1, 2, 4]))
np.testing.assert_array_equal(got, np.full((3, 2), 14), err_msg="wrong values")
