# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/pull/25699"
# devices = 2
# ///
"""axis_index of an axis of size 1 is 0 in a partly manual shard_map."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]).reshape(1, 2), ("a", "b"))
body, specs = lambda: lax.axis_index("a")[None], dict(mesh=mesh, in_specs=(), out_specs=P("a"))
if hasattr(jax, "shard_map"):
    f = jax.shard_map(body, axis_names={"a"}, **specs)
else:
    from jax.experimental.shard_map import shard_map

    f = shard_map(body, auto=frozenset("b"), check_rep=False, **specs)

try:
    got = jax.jit(f, out_shardings=NamedSharding(mesh, P("a")))()
except RuntimeError as error:
    if "PartitionId instruction is not supported" not in str(error):
        raise
    print("this release has no axis_index in a partly manual map")
    sys.exit(77)
np.testing.assert_array_equal(got, [0], "wrong values")
