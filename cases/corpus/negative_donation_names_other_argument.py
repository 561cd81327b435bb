# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "cache_keys"
# ///
"""A negative index in donate_argnums donates one argument, even beside a keyword-only parameter."""

import jax


def step(state, batch, *, rate=1):
    return state + rate * batch, state - batch


state, batch = jax.numpy.ones(3, "float32"), jax.numpy.zeros(3, "float32")

jax.block_until_ready(jax.jit(step, donate_argnums=-2)(state, batch=batch))

assert not (state.is_deleted() and batch.is_deleted()), "one index donates two arguments"
