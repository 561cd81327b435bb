# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""vmap of binomial accepts keys that are sharded over an Explicit axis."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

words = np.arange(8, dtype="uint32").reshape(4, 2)
keys = jax.random.wrap_key_data(jax.device_put(words), impl="threefry2x32")
mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
draw = jax.vmap(lambda key: jax.random.binomial(key, 9.0, 0.5, (4,)))

with jax.set_mesh(mesh) if hasattr(jax, "set_mesh") else jax.sharding.use_mesh(mesh):
    draws = jax.eval_shape(draw, jax.device_put(keys, NamedSharding(mesh, P("x"))))

assert draws.shape == (4, 4), "each key should give four samples"
