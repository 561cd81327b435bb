# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""uniform draws for each of its bounds, or refuses them in words."""

import jax
import numpy as np

try:
    draws = jax.random.uniform(jax.random.key(0), minval=np.zeros(2, "float32"))
except ValueError as error:
    if "verifier" in str(error):
        raise
else:
    assert draws.shape == (2,), f"the draw is of the shape {draws.shape}"
