# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/e854f1657a9d77853e38e0c5b2a5adf752f2ebef"
# devices = 2
# ///
"""The result of an eager constraint has a sharding with no open dimension."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "a")
x = jax.device_put(np.ones((2, 2), "float32"), NamedSharding(mesh, P()))

y = jax.lax.with_sharding_constraint(x, NamedSharding(mesh, P(P.UNCONSTRAINED, "a")))

assert y.sharding.spec == P(None, "a"), f"the result has {y.sharding}"
