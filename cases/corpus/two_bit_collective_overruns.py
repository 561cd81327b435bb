# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# api = ["jax.shard_map", "jax.numpy.uint2"]
# platforms = ["cpu"]
# ///
"""all_gather moves elements of two bits."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
x = (np.arange(2**22) % 3).astype(jnp.uint2)
gather = lambda x: lax.all_gather(x, "a", tiled=True)

got = jax.jit(jax.shard_map(gather, mesh=mesh, in_specs=P("a"), out_specs=P(), check_vma=False))(x)

assert (np.asarray(got) == x).all(), "the elements are garbled"
