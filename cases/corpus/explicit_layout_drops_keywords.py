# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# api = ["jax.experimental.layout.explicit_layout"]
# ///
"""explicit_layout passes keyword arguments on to its function, or refuses them."""

import sys

import jax
import numpy as np
from jax.experimental.layout import Layout, explicit_layout


def scale(x, double=False):
    return x + x if double else x


wrapped = explicit_layout(scale, in_layouts=(Layout((0,)),))
x = np.arange(4, dtype="float32")

try:
    got = jax.jit(lambda x: wrapped(x, double=True))(x)
except (TypeError, ValueError, NotImplementedError) as error:
    if "keyword" not in str(error) and "kwargs" not in str(error):
        raise
    sys.exit(0)  # A refusal is right too.

np.testing.assert_array_equal(got, 2 * x, err_msg="wrong values")
