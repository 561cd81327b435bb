# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# ///
"""A Python scalar can be made a replicated global array."""

import jax
from jax.experimental import multihost_utils
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

got = multihost_utils.host_local_array_to_global_array(3.0, Mesh(jax.devices()[:1], "x"), P())

assert float(got) == 3, f"the value became {got}"
