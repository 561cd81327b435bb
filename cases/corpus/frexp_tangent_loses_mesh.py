# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/57dd3a7edc5850e6e53383f1023403555557b16c"
# ///
"""frexp of a sharded array has a Jacobian."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices()[:1], "x")
x = jax.device_put(np.ones(2, "float32"), NamedSharding(mesh, P("x")))
assert jax.jacrev(lambda x: jnp.frexp(x)[0])(x).shape == (2, 2), "it has another shape"
