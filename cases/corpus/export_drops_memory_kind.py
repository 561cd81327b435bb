# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/33657"
# devices = 2
# memory_kinds = ["pinned_host"]
# ///
"""An export lists the memory kind that its argument was given."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
from jax import export
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
host = NamedSharding(mesh, P("x"), memory_kind="pinned_host")
x = jax.ShapeDtypeStruct((4,), "float32", sharding=host)

(got,) = export.export(jax.jit(lambda x: x, in_shardings=host))(x).in_shardings_jax(mesh)

assert got.memory_kind == "pinned_host", f"the export lists the memory {got.memory_kind}"
