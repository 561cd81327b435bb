# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/3a3c145039c8d1b41946b0683cdcf601b29bd3f9"
# devices = 2
# ///
"""expm of a replicated matrix works inside a shard_map."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    from jax import shard_map
else:
    from jax.experimental.shard_map import shard_map

mesh = Mesh(jax.devices()[:2], "x")
f = lambda m, x: jax.scipy.linalg.expm(m).sum() * x
got = shard_map(f, mesh=mesh, in_specs=(P(), P("x")), out_specs=P("x"))(jnp.zeros((2, 2)), jnp.ones(2))
np.testing.assert_allclose(got, [2, 2], rtol=1e-5)
