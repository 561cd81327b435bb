# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 4
# ///
"""An FFT along a dimension that is split over two mesh axes in reverse order equals the unsharded one."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"))
sharding = NamedSharding(mesh, P(None, None, ("y", "x")))
x = np.zeros((1, 1, 16), "complex64")
x[..., 4] = 1  # Every element of its transform is 1, -1, 1j or -1j.

got = jax.jit(jnp.fft.fft, in_shardings=sharding, out_shardings=sharding)(x)

# The real and imaginary parts are rounded, so that a failure has the same values on every machine.
parts = np.asarray(got).view("float32").round().astype("int32")
np.testing.assert_array_equal(
    parts, np.fft.fft(x).astype("complex64").view("float32").round(), err_msg="wrong values"
)
