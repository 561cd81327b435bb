# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/f43e21c6c93cffb2afba89787207e2295d1e2e02"
# devices = 2
# ///
"""A psum of a float and an integer together can be differentiated."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map

mesh = Mesh(jax.devices()[:2], "i")
total = lambda x: jax.lax.psum((x, x.astype("int32")), "i")
f = shard_map(total, mesh=mesh, in_specs=P("i"), out_specs=P("i"))

gradient = jax.eval_shape(jax.grad(lambda x: f(x)[0].sum()), np.ones(2, "float32"))

assert gradient.shape == (2,), f"the gradient has shape {gradient.shape}"
