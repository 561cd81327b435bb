# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/076d021057722aa58d0621d79630ddfab4a64bce"
# api = ["jax.stages.Lowered.as_text(debug_info)"]
# ///
"""A lowered program names keyword arguments rightly when they are given out of order."""

import jax
import numpy as np

f = jax.jit(lambda *, b, a: (a * 2, b * 2))
text = f.lower(b=np.ones(3, "float32"), a=np.ones(2, "float32")).as_text(debug_info=True)
assert 'tensor<2xf32> loc("a")' in text, "the argument a has another name"
