# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/32a9d8287c12170df85ac8a8e61a59f201fde5b5"
# devices = 2
# api = ["jax.sharding.AxisType", "jax.sharding.reshard", "jax.sharding.PartitionSpec.reduced"]
# ///
"""An einsum of three operands gives an unreduced result, or says that it cannot."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    v = jax.device_put(np.ones(2, "float32"), NamedSharding(mesh, P("x")))
    m = jax.device_put(np.ones((2, 4), "float32"), NamedSharding(mesh, P("x")))
    f = lambda v, m: jnp.einsum("d,dh,d->h", v, m, v, out_sharding=P(unreduced={"x"}))
    try:
        np.testing.assert_array_equal(
            jax.jit(lambda v, m: jax.sharding.reshard(f(v, m), P()))(v, m), np.full(4, 2)
        )
    except ValueError as refusal:
        assert "more than 2 operands" in str(refusal), refusal
