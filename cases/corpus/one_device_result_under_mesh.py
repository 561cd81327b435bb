# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""A jit can return the result of a pure_callback while a mesh is set."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh

mesh = Mesh(np.array(jax.devices()[:2]), ("x",))


@jax.jit
def f():
    return jax.pure_callback(lambda: np.ones(4, np.float32), jax.ShapeDtypeStruct((4,), np.float32))


with jax.set_mesh(mesh):
    np.testing.assert_array_equal(f(), np.ones(4), "wrong values")
