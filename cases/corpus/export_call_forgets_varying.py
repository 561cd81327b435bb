# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.shard_map"]
# ///
"""A checked shard_map refuses to take the result of an export of a varying value for replicated."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import export
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

x = np.arange(4, dtype="float32")
exported = export.export(jax.jit(lambda x: -x))(x[:2])
mesh = Mesh(jax.devices()[:2], "i")


def is_refused(f):
    try:
        jax.jit(jax.shard_map(f, mesh=mesh, in_specs=P("i"), out_specs=P()))(x)
    except ValueError as e:
        if "replicat" not in str(e):
            raise
        return True
    return False


assert is_refused(lambda x: -x), "the control is wrong"
assert is_refused(exported.call), "a varying result passes for replicated"
