# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""An export for one device that holds a psum is right, or refused, when it is called on two."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import export
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map

x = np.arange(4, dtype="float32")
one, two = Mesh(jax.devices()[:1], "i"), Mesh(jax.devices()[:2], "i")
f = shard_map(lambda x: jax.lax.psum(x, "i"), mesh=one, in_specs=P("i"), out_specs=P())
exported = export.export(jax.jit(f))(x)

try:
    got = exported.call(jax.device_put(x, NamedSharding(two, P("i"))))
except (ValueError, NotImplementedError) as e:
    if "1 devices" not in str(e):
        raise
else:
    np.testing.assert_array_equal(got, x, err_msg="wrong values")
