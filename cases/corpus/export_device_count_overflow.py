# /// script
# dependencies = ["jax", "numpy", "flatbuffers"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/5a01e41c66b22840dbc13c814cf7fef4445c3535"
# api = ["jax.sharding.AxisType"]
# ///
"""An export for 32768 devices can be serialized."""

import jax
from jax import export
from jax.sharding import AbstractMesh, NamedSharding
from jax.sharding import PartitionSpec as P

sharding = NamedSharding(AbstractMesh((2**15,), ("i",)), P("i"))
x = jax.ShapeDtypeStruct((2**15,), "float32", sharding=sharding)

saved = export.export(jax.jit(lambda x: -x), platforms=["cpu"])(x).serialize()

assert export.deserialize(saved).nr_devices == 2**15, "the device count changed on loading"
