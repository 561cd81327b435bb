# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/8ff771c767"
# devices = 4
# ///
"""pmean divides the sum of each group by that group's size."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4"

import jax
import numpy as np

mean = jax.pmap(lambda x: jax.lax.pmean(x, "i", axis_index_groups=[[0], [1, 2, 3]]), "i")

got = mean(np.float32([1, 2, 3, 4])).tolist()

assert got == [1, 3, 3, 3], f"the means are {got}"
