# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/issues/23647"
# devices = 2
# ///
"""An untiled all_gather stacks typed keys as it stacks numbers."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np

words = np.uint32([[1, 2], [3, 4]])
keys = jax.random.wrap_key_data(jax.device_put(words), impl="threefry2x32")

gathered = jax.pmap(lambda key: jax.lax.all_gather(key, "i"), axis_name="i")(keys)

np.testing.assert_array_equal(jax.random.key_data(gathered), [words, words])
