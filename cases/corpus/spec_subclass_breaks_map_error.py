# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/b2217c3b7af5baab1f3df8847220bd6457c4ca9b"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""shard_map names an uneven argument when a spec is of a subclass."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x")


try:
    Spec = type("Spec", (P,), {})
except TypeError as refusal:
    print(refusal)
    raise SystemExit(77) from None


f = jax.shard_map(lambda x, y: (), mesh=mesh, in_specs=(P("x"), Spec("x")), out_specs=())
with np.testing.assert_raises_regex(ValueError, "divisible"):
    f(np.ones(8), np.ones(9))
