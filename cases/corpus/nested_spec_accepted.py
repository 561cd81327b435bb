# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/ede5074c3e2731790bf916ccc18127178dd2e844"
# ///
"""A spec with a tuple inside a tuple is refused."""

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh([[jax.devices()[0]]], ("a", "b"))

try:
    got = jax.device_put(np.ones((2, 2, 2)), NamedSharding(mesh, P((("a", "b"),))))
except Exception as error:
    print(f"refused: {error}")
else:
    raise AssertionError(f"Exception not raised: the spec is taken as {tuple(got.sharding.spec)}")
