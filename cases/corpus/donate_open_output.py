# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/25346"
# devices = 2
# unset = ["PYTHONWARNINGS"]
# ///
"""A replicated argument can be donated when its result is left open and the compiler splits it."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
split = NamedSharding(mesh, P("x"))
values = np.arange(4, dtype="float32")


def step(x, y):
    return jax.lax.with_sharding_constraint(x + 1, split), y


donating = jax.jit(step, donate_argnums=0, out_shardings=(None, split))

got, _ = donating(jax.device_put(values, NamedSharding(mesh, P())), jnp.zeros(4, "float32"))

np.testing.assert_array_equal(got, [1, 2, 3, 4], err_msg="wrong values")
