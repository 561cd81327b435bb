# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/36562"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""vmap of categorical accepts keys and logits that are sharded over an Explicit axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

words = np.arange(8, dtype="uint32").reshape(4, 2)
keys = jax.random.wrap_key_data(jax.device_put(words), impl="threefry2x32")
logits = np.float32(1000 * np.eye(4))  # row k all but certainly picks k
mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))

with jax.set_mesh(mesh) if hasattr(jax, "set_mesh") else jax.sharding.use_mesh(mesh):
    keys, logits = jax.device_put((keys, logits), NamedSharding(mesh, P("x")))
    picks = jax.jit(jax.vmap(jax.random.categorical))(keys, logits)

np.testing.assert_array_equal(picks, [0, 1, 2, 3])
