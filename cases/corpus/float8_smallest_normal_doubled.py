# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""Resharding keeps the smallest normal number of float8_e5m2fnuz, with the older CPU emitters too."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",))
x = np.full((2, 2), 2.0**-15, jnp.float8_e5m2fnuz)
rows, columns = NamedSharding(mesh, P("a")), NamedSharding(mesh, P(None, "a"))

lowered = jax.jit(lambda x: x, in_shardings=rows, out_shardings=columns).lower(x)
try:
    got = lowered.compile({"xla_cpu_use_fusion_emitters": False})(x)
except Exception as error:
    if "No such compile option" not in str(error):
        raise
    print("this release has no such option")
    sys.exit(77)

assert (np.asarray(got) == x).all(), "the smallest number is changed"
