# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.sharding.AbstractMesh"]
# ///
"""A sharding on an abstract mesh is equivalent to one that is built alike."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
a, b = (NamedSharding(mesh.abstract_mesh, P("x")) for _ in range(2))

assert a.is_equivalent_to(b, 1), "they are not equivalent"
