# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/958234a9c14b78060ac7de61a5bbd85cda0c9e45"
# devices = 2
# ///
"""Under a mesh, a pjit with no argument returns an array on that mesh."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
from jax.experimental.pjit import pjit
from jax.sharding import Mesh, NamedSharding

with Mesh(jax.devices()[:2], "x"):
    y = pjit(lambda: 1)()

assert isinstance(y.sharding, NamedSharding), f"the result has {y.sharding}"
