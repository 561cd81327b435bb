# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""An export whose argument and result lie on two meshes of the same devices has a derivative."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax import export
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

devices = np.array(jax.devices()[:2])
source = NamedSharding(Mesh(devices, "i"), P("i"))
target = NamedSharding(Mesh(devices, "j"), P("j"))
x = jax.device_put(np.arange(4, dtype="float32"), source)
try:
    exported = export.export(jax.jit(lambda x: x + x, in_shardings=source, out_shardings=target))(x)
except (ValueError, AttributeError) as e:
    # Some releases refuse two meshes, and some of those fail as they word the refusal.
    if "Mesh for all inputs" not in str(e) and "'_aval'" not in str(e):
        raise
    print("an export cannot have two meshes")
    sys.exit(77)

derivative = exported.vjp()

got = derivative.call(x, jax.device_put(np.ones(4, "float32"), target))
np.testing.assert_array_equal(got[0], [2, 2, 2, 2], err_msg="wrong values")
