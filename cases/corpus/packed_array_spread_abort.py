# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 3
# ///
"""An int4 array on one device can be split over several."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=3"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:3]), ("a",))
x = (np.arange(135).reshape(9, 15) % 8).astype(jnp.int4)

got = jax.device_put(jax.device_put(x), NamedSharding(mesh, P(None, "a")))

assert (np.asarray(got) == x).all(), "the elements are garbled"
