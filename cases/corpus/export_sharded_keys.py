# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# devices = 2
# source = "https://github.com/jax-ml/jax/commit/a12e5d56e9f5a21ec21995d6c6d0a877fd74b22d"
# ///
"""An exported function can return typed keys with a sharding."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import export
from jax.sharding import Mesh, NamedSharding, PartitionSpec

sharding = NamedSharding(Mesh(jax.devices()[:2], "i"), PartitionSpec("i"))
words = jax.device_put(np.uint32([[1, 2], [3, 4]]), sharding)
wrap = jax.jit(lambda w: jax.random.wrap_key_data(w, impl="threefry2x32"), out_shardings=sharding)

keys = export.export(wrap)(words).call(words)

np.testing.assert_array_equal(jax.random.key_data(keys), words)
