# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# ///
"""An export can be called inside a checked shard_map."""

import jax
import numpy as np
from jax import export
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map

x = np.ones(2, "float32")
exported = export.export(jax.jit(lambda x: -x))(x)

f = shard_map(exported.call, mesh=Mesh(jax.devices()[:1], "i"), in_specs=P("i"), out_specs=P("i"))

np.testing.assert_array_equal(jax.jit(f)(x), -x)
