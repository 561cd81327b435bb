# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 8
# ///
"""take works along an axis that is split unevenly."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:8], (2, 2, 2)), ("a", "b", "c"))
place = lambda x, *spec: lax.with_sharding_constraint(x, NamedSharding(mesh, P(*spec)))
run = lambda f, *args: jax.jit(f, out_shardings=NamedSharding(mesh, P()))(*args)

x, columns = np.arange(90, dtype="float32").reshape(3, 5, 6), np.arange(6, dtype="int32") % 5
f = lambda x, i: place(jnp.take(place(x, None, "a", "c"), place(i, "b"), 1, mode="clip"), "a", "b", "c")
np.testing.assert_array_equal(run(f, x, columns), x[:, columns], "wrong values")
