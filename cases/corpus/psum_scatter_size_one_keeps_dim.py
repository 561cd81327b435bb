# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# options = ["jax_remove_size_one_mesh_axis_from_type"]
# ///
"""An untiled psum_scatter over an axis of size 1 drops the scattered dimension when types omit such axes."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

jax.config.update("jax_remove_size_one_mesh_axis_from_type", True)
mesh = Mesh(np.reshape(jax.devices()[:2], (2, 1)), ("x", "y"))
mapped = jax.shard_map(
    lambda x: jax.lax.psum_scatter(x, "y"), mesh=mesh, in_specs=P(), out_specs=P("y"), check_vma=False
)

got = jax.jit(mapped)(np.ones((1, 3), "float32"))

assert got.shape == (3,), f"the result has the shape {got.shape}"
