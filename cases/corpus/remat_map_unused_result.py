# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/f1ae31226e17a54ab72667e5d0ca5f0615c22669"
# devices = 2
# ///
"""A checkpointed shard_map has a gradient when one of its results is unused."""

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
both = shard_map(lambda x: (jnp.exp(x), jnp.exp(x)), mesh=mesh, in_specs=P("x"), out_specs=P("x"))
f = jax.checkpoint(lambda x: both(x)[1].sum(), policy=jax.checkpoint_policies.everything_saveable)
np.testing.assert_array_equal(jax.grad(f)(jnp.zeros(4)), np.ones(4))
