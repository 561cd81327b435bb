# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/6feb29fa597669ea0109f1874ff6e4e5c79f45eb"
# devices = 8
# api = ["jax.set_mesh"]
# ///
"""The innermost of three shard_maps takes the axis that is left."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

manual = lambda f, **axes: jax.shard_map(f, in_specs=P(), out_specs=P(), **axes)
f = manual(manual(manual(lambda x: -x), axis_names={"b"}), axis_names={"a"})

with jax.set_mesh(Mesh(np.reshape(jax.devices()[:8], (2, 2, 2)), ("a", "b", "c"))):
    lowered = jax.jit(f).lower(np.ones(2, "float32"))

assert "negate" in lowered.as_text(), "the program lacks the negation"
