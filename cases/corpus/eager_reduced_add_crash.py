# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# api = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced", "jax.sharding.reshard"]
# ///
"""Outside a jit, a reduced array that is used twice has a gradient."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import AxisType, Mesh
from jax.sharding import PartitionSpec as P

try:
    with jax.set_mesh(Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))):
        x = jax.sharding.reshard(np.ones(3, "float32"), P(None, reduced={"a"}))
        gradient = jax.grad(lambda x: (x + x).sum())(x)
        np.testing.assert_array_equal(jax.sharding.reshard(gradient, P()), [2, 2, 2], err_msg="wrong values")
except NotImplementedError as refusal:
    print(refusal)
    raise SystemExit(77) from None
