# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# devices = 2
# api = ["jax.lax.pcast"]
# ///
"""A loaded executable returns an unreduced result as one array, as the original does."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",), axis_types=(AxisType.Explicit,))
x = jax.device_put(np.ones((4, 4), "float32"), NamedSharding(mesh, P("x")))
partial_sums = NamedSharding(mesh, P(unreduced={"x"}))
compiled = jax.jit(lambda x: jnp.einsum("ki,kj->ij", x, x, out_sharding=partial_sums)).lower(x).compile()

loaded = deserialize_and_load(*serialize(compiled), execution_devices=jax.devices()[:2])

got = loaded(x)
assert isinstance(got, jax.Array), f"the result is a {type(got).__name__}"
