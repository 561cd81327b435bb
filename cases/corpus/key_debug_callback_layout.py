# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# ///
"""A debug callback takes an array of typed keys."""

import jax

shapes = []
keys = jax.random.split(jax.random.key(0), (1, 2))

jax.jit(lambda keys: jax.debug.callback(lambda seen: shapes.append(seen.shape[:2]), keys))(keys)
jax.effects_barrier()

assert shapes == [(1, 2)], f"the callback saw {shapes}"
