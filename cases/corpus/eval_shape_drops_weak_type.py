# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# source = "https://github.com/jax-ml/jax/issues/23302"
# ///
"""A function that was traced on the result of eval_shape is not traced again for the real result."""

import jax

traces = []
f, g = jax.jit(lambda x: traces.append(x) or x), jax.jit(lambda x: x + 1)

f.lower(g.eval_shape(1.0))
f(g(1.0))

assert len(traces) == 1, f"the function is traced for {traces}"
