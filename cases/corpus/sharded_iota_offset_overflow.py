# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/35896"
# devices = 4
# platforms = ["cpu"]
# ///
"""A sharded arange of 2**32 elements holds its own indices."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_enable_x64", True)
mesh = Mesh(np.array(jax.devices()[:4]), ("a",))
f = jax.jit(lambda i: lax.with_sharding_constraint(jnp.arange(2**32), NamedSharding(mesh, P("a")))[i])
i = np.array([5, 2**31 + 5])

compiled = f.lower(i).compile()
memory = compiled.memory_analysis()
if memory is None or not 0 < memory.temp_size_in_bytes < 2**26:
    print("this compiler might hold the whole array in memory")
    sys.exit(77)

np.testing.assert_array_equal(compiled(i), i, "wrong values")
