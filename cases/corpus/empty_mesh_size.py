# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/16eb13e9db"
# ///
"""An empty mesh has the size 0."""

import numpy as np
from jax.sharding import Mesh

mesh = Mesh(np.empty((), object), ())

assert mesh.size == 0, f"empty is {mesh.empty}, and the size {mesh.size}"
