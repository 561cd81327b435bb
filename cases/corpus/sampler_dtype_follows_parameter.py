# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""weibull_min gives the dtype asked for, whatever that of its parameters."""

import jax
import numpy as np

draw = lambda key: jax.random.weibull_min(key, np.float32(1), np.float32(2), (3,), "float16")

dtype = jax.eval_shape(draw, jax.random.key(0)).dtype

assert dtype == "float16", f"the draw has the dtype {dtype}, not float16"
