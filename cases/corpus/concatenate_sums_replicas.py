# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/24576"
# devices = 8
# ///
"""Concatenating arrays that are split over one axis of a mesh keeps their values."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:8], (4, 2)), ("a", "b"))
parts = jax.device_put([np.ones(4), np.ones(12)], NamedSharding(mesh, P("a")))

got = jnp.concatenate(parts)

np.testing.assert_array_equal(got, np.ones(16), "sharding over a changed the values")
