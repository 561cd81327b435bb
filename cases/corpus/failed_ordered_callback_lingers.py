# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/issues/37587"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""After one ordered callback has raised, another still runs."""

import contextlib
import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.experimental import io_callback
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))


def calling(host):
    body = lambda x: io_callback(host, x, x, ordered=True)
    return jax.jit(jax.shard_map(body, mesh=mesh, in_specs=P("a"), out_specs=P("a"), check_vma=False))


x = np.float32([1, 2])
with contextlib.suppress(Exception):
    calling(lambda x: 1 // 0)(x).block_until_ready()

np.testing.assert_array_equal(calling(np.negative)(x), -x, "wrong values")
