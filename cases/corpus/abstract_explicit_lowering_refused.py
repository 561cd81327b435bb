# /// script
# dependencies = ["jax", "numpy", "flatbuffers"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/44a016bea00974218ab2d4534ea291aa619f0f46"
# devices = 2
# api = ["jax.sharding.AxisType"]
# ///
"""An export on Explicit axes can be serialized with its derivative."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import export
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones(2, "float32"), NamedSharding(mesh, P("x")))
exported = export.export(jax.jit(lambda x: -x))(x)

saved = exported.serialize(vjp_order=1)

assert export.deserialize(saved).has_vjp(), "the saved export has no derivative"
