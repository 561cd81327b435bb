# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/5371d6b765a83e87ffb42ab703a2625e70fef9cc"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""Typed keys can be gathered to a sharding on Explicit axes."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

set_mesh = getattr(jax, "set_mesh", None) or jax.sharding.use_mesh
mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
keys = jax.random.wrap_key_data(jax.device_put(np.uint32([[1, 2], [3, 4]])), impl="threefry2x32")
keys = jax.device_put(keys, NamedSharding(mesh, P("x")))

with set_mesh(mesh):
    got = jax.jit(lambda keys: keys.at[np.array([1, 0])].get(out_sharding=P("x")))(keys)

np.testing.assert_array_equal(jax.random.key_data(got), [[3, 4], [1, 2]])
