# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""A depthwise convolution split over its channels is right when its result has another order."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]), ("x",))
x = np.arange(256, dtype=np.float32).reshape(4, 4, 4, 4)
w = np.arange(1, 5, dtype=np.float32).reshape(4, 1, 1, 1)


def f(x, w):
    return lax.conv_general_dilated(
        x, w, (1, 1), "SAME", dimension_numbers=("NCHW", "OIHW", "NHWC"), feature_group_count=4
    )


y = jax.jit(f, out_shardings=NamedSharding(mesh, P(None, None, None, "x")))(
    jax.device_put(x, NamedSharding(mesh, P(None, "x"))), jax.device_put(w, NamedSharding(mesh, P("x")))
)
np.testing.assert_array_equal(y, x.transpose(0, 2, 3, 1) * w.ravel(), "wrong values")
