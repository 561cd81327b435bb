# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/27019"
# ///
"""With jit disabled, a while_loop whose body uses += leaves its NumPy start alone, as it does with jit."""

import jax
import numpy as np


def increment(count):
    count += 1
    return count


start = np.zeros((), "int32")

with jax.disable_jit():
    got = jax.lax.while_loop(lambda count: count < 3, increment, start) - start

np.testing.assert_array_equal(got, 3, err_msg="wrong values")
