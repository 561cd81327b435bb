"""Indexing under vmap, where each member has an index of its own, which may be out of range."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import invariant, law
from jaxconform.kit.compiler_options import compile_quickly
from jaxconform.kit.subcases import subcases

# Each indexes a matrix of 4 rows by one number, and says what happens beyond them.
INDEXING = {
    "dynamic_slice": lambda x, i: lax.dynamic_slice_in_dim(x, i, 2),
    "dynamic_update_slice": lambda x, i: lax.dynamic_update_slice_in_dim(x, 3 * x[:2], i, 0),
    "get_clipped": lambda x, i: x.at[i].get(mode="clip"),
    "get_filled": lambda x, i: x.at[i].get(mode="fill", fill_value=7),
    "take_clipped": lambda x, i: jnp.take(x, jnp.stack([i, -i]), 0, mode="clip"),
    "take_wrapped": lambda x, i: jnp.take(x, jnp.stack([i, -i]), 0, mode="wrap"),
    "set_clipped": lambda x, i: x.at[i].set(3 * x[1], mode="clip"),
    "set_dropped": lambda x, i: x.at[i].set(3 * x[1], mode="drop"),
    "add_clipped": lambda x, i: x.at[i].add(3 * x[1], mode="clip"),
    "add_dropped": lambda x, i: x.at[i].add(3 * x[1], mode="drop"),
    "max_dropped": lambda x, i: x.at[i].max(3 * x[1] + 0.5, mode="drop"),
    "roll": lambda x, i: jnp.roll(x, i, 0),
    "switch": lambda x, i: lax.switch(i, [jnp.negative, jnp.square, lambda x: 3 * x], x),
}


@law(
    invariant("vmap gives what a loop gives, and so do their derivatives."),
    indexing=INDEXING,
    operand=["shared", "mapped"],
    full=["indexing"],
)
def test_vmap_of_indexing_agrees_with_a_loop(indexing, operand):
    """Indices beyond the ends mean the same under vmap as in a loop, for values and for derivatives."""
    f, indices = INDEXING[indexing], np.int32([-9, -1, 0, 3, 4, 9])
    x = np.arange(8, dtype="float32").reshape(4, 2)

    def results(mapper, x):
        rows = lambda x: jnp.stack([x + k for k in range(6)])
        member = lambda i, own: f(own if operand == "mapped" else x, i)
        return mapper(member, indices, rows(x))

    def derivatives(mapper, x):
        g = lambda x: results(mapper, x)
        y, pull_back = jax.vjp(g, x)
        return {"value": y, "gradient": pull_back(y + 1)[0], "tangent": jax.jvp(g, [x], [x + 1])[1]}

    mappers = [lambda g, *xs: jax.vmap(g)(*xs), lambda g, *xs: lax.map(lambda each: g(*each), xs)]
    got, want = compile_quickly(jax.jit(lambda x: [derivatives(each, x) for each in mappers]).lower(x))(x)

    for part in subcases(["value", "gradient", "tangent"]):
        np.testing.assert_array_equal(got[part], want[part], f"wrong {part}")
