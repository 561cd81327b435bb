"""Indexing, for which JAX picks one of several paths by the index, the sharding and whether it traces."""

import random

import jax
import numpy as np

from jaxconform import has, invariant, law
from jaxconform.kit.arrays import numbered
from jaxconform.kit.compiler_options import compile_quickly
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases

# Each draws an index, in range, for a dimension of length 4.
ITEMS = {
    "integer": lambda dice: dice.randint(-4, 3),
    "slice": lambda dice: slice(*dice.choices([None, None, -5, -2, 0, 1, 3, 9], k=2)),
    "stride": lambda dice: slice(*dice.choices([None, None, -5, -1, 0, 2, 9], k=2), dice.choice([-2, -1, 2])),
    "list": lambda dice: np.int32(dice.sample(range(-2, 2), 2)),
    "mask": lambda dice: np.array(dice.sample([True, True, False, False], 4)),
    "new_axis": lambda dice: None,
    "boolean": lambda dice: True,
}
# Each applies an index to a cube, and has a model.
USES = {
    "get": (lambda x, at: x[at], lambda x, at: x[at]),
    "set": (lambda x, at: x.at[at].set(-x[at]), lambda x, at: np.where(np.isin(x, x[at]), -x, x)),
}


def drawn_index(item, dice):
    items = [ITEMS[name](dice) for name in dice.sample([item, *dice.choices(list(ITEMS), k=2)], 3)]
    return tuple(items[:1] + [...] * (dice.random() < 0.3) + items[1:])


@law(
    invariant("An index means what it means in NumPy, on whichever path it takes."),
    item=ITEMS,
    needs=[has.devices(2)],
    full=["item"],
    slow=True,
)
def test_an_index_selects_the_same_on_every_path(item):
    """Eagerly and under jit, on one device and on several, an index reads and writes what NumPy does."""
    dice, x = random.Random(item), numbered(4, 4, 4)
    indices = [drawn_index(item, dice) for _ in range(24)]
    arrays = {"whole": jax.device_put(x), "split": jax.device_put(x, on(auto_mesh([2], "x"), "x"))}

    for use, route in subcases([("get", "jit"), ("set", "jit"), ("get", "whole"), ("get", "split")]):
        f, model = USES[use]
        if route == "jit":
            got = compile_quickly(jax.jit(lambda x, f=f: [f(x, at) for at in indices]).lower(x))(x)
        else:
            got = [f(arrays[route], at) for at in indices[:5]]
        wrong = [k for k, y in enumerate(got) if not np.array_equal(y, model(x, indices[k]))]
        np.testing.assert_equal(wrong, [], err_msg=f"wrong values for {[indices[k] for k in wrong]}")


@law(
    invariant("A window is the same whether or not its start is known, and however its array is split."),
    window=[(1, 3, 1), (1, 3, 2), (6, 4, 1), (0, 8, 1)],
    needs=[has.devices(2), has.api("jax.ds")],
    full=["window"],
    slow=True,
)
def test_a_window_selects_the_same_on_every_path(window):
    """A `jax.ds` with a known start reads what it reads with a traced one, also past the array's end."""
    (start, size, stride), x = window, numbered(8)
    read = lambda x, start: x[jax.ds(start, size, stride)]
    want = jax.jit(read)(x, start)
    routes = {
        "jit": lambda: jax.jit(read, static_argnums=1)(x, start),
        "whole": lambda: read(jax.device_put(x), start),
        "split": lambda: read(jax.device_put(x, on(auto_mesh([2], "x"), "x")), start),
    }

    for route in subcases(routes):
        np.testing.assert_array_equal(routes[route](), want, "wrong values")
