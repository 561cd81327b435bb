# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/openxla/xla/issues/48713"
# platforms = ["cpu"]
# ///
"""A convolution that crops the start of a dimension and pads its end sees zeros there."""

import numpy as np
from jax import lax

x = np.arange(1, 721, dtype="float32").reshape(1, 15, 6, 8)
identity = np.eye(8, dtype="float32")[None, None]

got = lax.conv_general_dilated(
    x, identity, (1, 1), [(0, 0), (-5, 1)], dimension_numbers=("NHWC", "HWIO", "NHWC")
)

assert not np.any(got[0, :-1, -1]), "the padding is not zero"
