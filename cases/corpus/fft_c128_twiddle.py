# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/39291"
# devices = 2
# ///
"""A complex128 FFT along a sharded dimension equals the unsharded one."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_enable_x64", True)
mesh = Mesh(jax.devices()[:2], ("x",))
sharding = NamedSharding(mesh, P(None, None, "x"))
x = np.arange(32, dtype="complex128").reshape(2, 2, 8)

got = jax.jit(jnp.fft.fft, in_shardings=sharding, out_shardings=sharding)(x)

np.testing.assert_allclose(got, np.fft.fft(x), atol=1e-4, err_msg="wrong values")
