# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# devices = 2
# ///
"""An FFT of a replicated array is right when its result is split along the transformed dimension."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:2], ("x",))
split = NamedSharding(mesh, P(None, None, "x"))
x = np.arange(32, dtype="complex64").reshape(2, 2, 8)

got = jax.jit(jnp.fft.fft, in_shardings=NamedSharding(mesh, P()), out_shardings=split)(x)

np.testing.assert_allclose(np.asarray(got), np.fft.fft(x), atol=1e-3, err_msg="wrong values")
