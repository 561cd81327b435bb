# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/37047"
# devices = 4
# ///
"""A None in out_shardings keeps its dimension whole beside an open one, unless jit refuses the spec."""

import contextlib
import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]).reshape(2, 2), ("a", "b"))
f = lambda x: lax.with_sharding_constraint(x, NamedSharding(mesh, P(None, "b", "a")))

with contextlib.suppress(ValueError):
    got = jax.jit(f, out_shardings=NamedSharding(mesh, P(P.UNCONSTRAINED, None, "a")))(np.ones((2, 2, 2)))
    assert got.sharding.shard_shape(got.shape)[1] == 2, "the whole dimension is split"
