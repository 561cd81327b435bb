# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# devices = 2
# ///
"""make_array_from_single_device_arrays takes the parts of a key array in any order, as it does others."""

import os
import sys

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
sharding = NamedSharding(mesh, P("x"))
keys = jax.random.split(jax.random.key(0), 2)
words = np.asarray(jax.random.key_data(keys))
parts = [jax.device_put(keys[i : i + 1], jax.devices()[i]) for i in (1, 0)]

try:
    control = jax.make_array_from_single_device_arrays(
        words.shape, sharding, [jax.random.key_data(part) for part in parts]
    )
except (ValueError, RuntimeError):
    control = None
if control is None or not np.array_equal(control, words):
    print("this release does not reorder the parts of any array")
    sys.exit(77)

got = jax.make_array_from_single_device_arrays(keys.shape, sharding, parts)

assert np.array_equal(jax.random.key_data(got), words), "the keys have changed places"
