# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/d5bc1dd9cfbf657eca3e89b61bdb7ccdb08d1e97"
# api = ["jax.stages.Lowered.compile(device_assignment)", "jax.sharding.use_abstract_mesh"]
# ///
"""A program that was lowered under an abstract mesh returns arrays on real devices."""

import jax
import numpy as np
from jax import export
from jax.sharding import AxisType, Mesh

device = jax.devices()[0]
mesh = Mesh([device], "i", axis_types=(AxisType.Explicit,))
with jax.sharding.use_abstract_mesh(mesh.abstract_mesh):
    traced = jax.jit(lambda x: -x).trace(jax.ShapeDtypeStruct((2,), "float32"))
    lowered = traced.lower(lowering_platforms=(export.default_export_platform(),))

result = lowered.compile(device_assignment=(device,))(np.ones(2, "float32"))

assert result.sharding.device_set == {device}, f"the result is on {result.sharding}"
