# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/f2bef6bb5c0e779b1a308285cae65cd5631474b3"
# ///
"""The leak checker accepts a shard_map that leaks nothing."""

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map

mesh = Mesh(jax.devices()[:1], "i")
f = shard_map(lambda x: jax.lax.psum(x, "i") + x, mesh=mesh, in_specs=P("i"), out_specs=P("i"))

with jax.check_tracer_leaks(True):
    got = jax.eval_shape(f, np.ones(1, "float32"))

assert got.shape == (1,), f"the result has shape {got.shape}"
