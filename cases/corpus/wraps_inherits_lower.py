# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/issues/27829"
# ///
"""A wrapper of a jit has no lower method, or one that lowers the wrapper too."""

import functools

import jax

inner = jax.jit(lambda x: x)
negated = functools.wraps(inner)(lambda x: -inner(x))

if hasattr(negated, "lower"):
    assert negated.lower(1.0).compile()(1.0) == -1, "it stages the inner function alone"
