# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# unset = ["JAX_ENABLE_X64"]
# ///
"""poisson and binomial can be traced under shard_map with a different key on each device."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    from jax import shard_map
else:
    from jax.experimental.shard_map import shard_map

words = np.arange(8, dtype="uint32").reshape(4, 2)
keys = jax.random.wrap_key_data(jax.device_put(words), impl="threefry2x32")
mesh = Mesh(jax.devices()[:2], ("x",))

for sampler in (lambda key: jax.random.poisson(key, 3.0), lambda key: jax.random.binomial(key, 9.0, 0.5)):
    draw = shard_map(jax.vmap(sampler), mesh=mesh, in_specs=P("x"), out_specs=P("x"))
    assert jax.eval_shape(draw, keys).shape == (4,), "each key should give one sample"
