# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/8d8a626acd7bbb0408e4b46671da385e6fea9ad8"
# devices = 2
# api = ["jax.sharding.AxisType", "jax.sharding.reshard", "jax.sharding.PartitionSpec.reduced"]
# ///
"""An einsum that ends in a transpose can give an unreduced result."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
    a = jax.device_put(np.ones((3, 2, 4), "float32"), NamedSharding(mesh, P(None, None, "x")))
    b = jax.device_put(np.ones((2, 4, 5), "float32"), NamedSharding(mesh, P(None, "x")))
    f = lambda a, b: jnp.einsum("heb,eba->hea", a, b, out_sharding=P(unreduced={"x"}))
    np.testing.assert_array_equal(
        jax.jit(lambda a, b: jax.sharding.reshard(f(a, b), P()))(a, b), np.full((3, 2, 5), 4)
    )
