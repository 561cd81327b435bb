# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/48335107f82117ac34c76cac3e22546d2da78eaf"
# devices = 2
# ///
"""choice with probabilities can be traced under shard_map with a different key on each device."""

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
pick = lambda block: jax.random.choice(block[0], 2, (5,), p=np.float32([0.25, 0.75]))

draw = shard_map(pick, mesh=mesh, in_specs=P("x"), out_specs=P("x"))

assert jax.eval_shape(draw, keys).shape == (10,), "each device should give five samples"
