# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/pull/33711"
# ///
"""Under ensure_compile_time_eval, a custom_jvp function of a constant gives a concrete value."""

import jax
import jax.numpy as jnp

double = jax.custom_jvp(lambda x: 2 * x)
double.defjvp(lambda xs, ts: (2 * xs[0], 2 * ts[0]))


@jax.jit
def f():
    with jax.ensure_compile_time_eval():
        assert not isinstance(double(jnp.float32(3)), jax.core.Tracer), "the result is a tracer"


f()
