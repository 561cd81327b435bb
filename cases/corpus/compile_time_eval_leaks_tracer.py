# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/25847"
# ///
"""linalg.solve works under ensure_compile_time_eval."""

import jax
import jax.numpy as jnp
import numpy as np

with jax.ensure_compile_time_eval():
    got = jnp.linalg.solve(np.eye(2) / 2, np.float32([1, 2]))

np.testing.assert_array_equal(got, [2, 4])
