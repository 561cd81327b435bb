# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/670a0642e43573535a2d898e71262ba263b87a64"
# devices = 4
# api = ["jax.sharding.AxisType", "jax.shard_map"]
# ///
"""An eager, partly manual shard_map keeps the Explicit axis of its result."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
try:
    with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
        x = jax.device_put(np.ones((4, 2)), NamedSharding(mesh, P("x", "y")))
        spec = jax.shard_map(lambda block: block * 2, out_specs=P("x"), axis_names={"x"})(x).sharding.spec
        assert spec == P("x", "y"), f"the spec became {spec}"
except NotImplementedError as refusal:
    print(refusal)
    raise SystemExit(77) from None
