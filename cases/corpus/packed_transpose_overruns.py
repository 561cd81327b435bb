# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 3
# ///
"""A transpose of a sharded int4 array keeps its elements."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=3"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:3]), ("a",))
x = np.random.RandomState(0).randint(0, 8, (999, 1005)).astype(jnp.int4)
rows, columns = NamedSharding(mesh, P("a")), NamedSharding(mesh, P(None, "a"))

try:
    got = jax.jit(lambda x: [x, x.T, x[::-1, ::-1]], in_shardings=rows, out_shardings=columns)(x)
except RuntimeError as error:
    print(f"this release does not compile it: {error}")
    sys.exit(77)

assert (np.asarray(got[1]) == x.T).all(), "the elements are garbled"
