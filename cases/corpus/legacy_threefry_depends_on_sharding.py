# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/21232"
# devices = 4
# unset = ["JAX_DEFAULT_PRNG_IMPL"]
# ///
"""With jax_threefry_partitionable off, a draw is still the same under every sharding."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_threefry_partitionable", False)

key = np.uint32([0, 1])
rows = NamedSharding(Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y")), P("x"))
draw = lambda key: jax.random.bits(key, (8, 8))

got = jax.jit(draw, out_shardings=rows)(key)

np.testing.assert_array_equal(got, jax.jit(draw)(key), err_msg="sharding changed the draw")
