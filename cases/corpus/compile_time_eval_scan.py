# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/858efa0147b1c13faaf639ac22a56e43f1638de0"
# ///
"""A scan works under ensure_compile_time_eval."""

import jax
import numpy as np

with jax.ensure_compile_time_eval():
    got = jax.lax.map(lambda x: x + x, np.float32([1, 2]))

np.testing.assert_array_equal(got, [2, 4])
