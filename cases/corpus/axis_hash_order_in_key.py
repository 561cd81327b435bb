# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/commit/d8bf7ecce20c8b75fbf42254f033173181442839"
# devices = 8
# ///
"""The program for the gradient of a shard_map does not depend on the hashes of its axis names."""

import os
import re

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map


def text(suffix):
    names, x = tuple(f"{name}_axis{suffix}" for name in "abc"), np.ones(8, "float32")
    mesh = Mesh(np.reshape(jax.devices()[:8], (2, 2, 2)), names)
    f = shard_map(lambda w, x: w * x, mesh=mesh, in_specs=(P(), P(names)), out_specs=P(names))
    lowered = jax.jit(jax.grad(lambda w, x: f(w, x).sum())).lower(x[:1], x)
    return re.sub(r"_axis\d+|_\d+", "", lowered.as_text())


assert len(set(map(text, range(10)))) == 1, "the program depends on how its axis names hash"
