# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/2a576d797c871b37ab7df64af7a608b5fe4ee68e"
# devices = 2
# api = ["jax.sharding.AxisType", "jax.sharding.reshard", "jax.sharding.PartitionSpec.reduced"]
# ///
"""A scan with a reduced carry has a gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], "x", axis_types=(AxisType.Explicit,))
try:
    with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
        x = jax.device_put(np.ones(4, "float32"), NamedSharding(mesh, P(reduced={"x"})))
        grad = jax.grad(lambda x: lax.scan(lambda c, _: (x, c), x, length=2)[1].sum())
        np.testing.assert_array_equal(jax.jit(lambda x: jax.sharding.reshard(grad(x), P()))(x), np.full(4, 2))
except NotImplementedError as refusal:
    print(refusal)
    raise SystemExit(77) from None
