# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# ///
"""A callback that returns its int4 argument changes nothing."""

import sys

import jax
import jax.numpy as jnp
import numpy as np

x = np.array([1, 2, 7], jnp.int4)

try:
    got = jax.jit(lambda x: jax.pure_callback(np.asarray, jax.ShapeDtypeStruct(x.shape, x.dtype), x))(x)
except RuntimeError as error:
    if "only supported in" not in str(error) and "UNIMPLEMENTED" not in str(error):
        raise
    print("this release has no callbacks on int4")
    sys.exit(77)

assert (np.asarray(got) == x).all(), "the elements are garbled"
