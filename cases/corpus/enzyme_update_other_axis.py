# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# devices = 4
# ///
"""The option xla_enable_enzyme_comms_opt does not change the result of dynamic_update_slice."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:4]).reshape(2, 2), ("x", "y"))
x = jax.device_put(np.arange(8, dtype=np.float32), NamedSharding(mesh, P("x")))


def f(x):
    y = lax.dynamic_update_slice(x, np.full(2, -1, np.float32), (3,))
    return lax.with_sharding_constraint(y, NamedSharding(mesh, P("y")))


try:
    y = jax.jit(f).lower(x).compile({"xla_enable_enzyme_comms_opt": True})(x)
except Exception as error:
    if "No such compile option" not in str(error):
        raise
    print("this release has no such option")
    sys.exit(77)

np.testing.assert_array_equal(y, [0, 1, 2, -1, -1, 5, 6, 7], "wrong values")
