"""Loops whose trips the compiler can count, and whose state it prunes, hoists or updates in place."""

import itertools
import operator

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import invariant, law
from jaxconform.kit.compiler_options import compile_quickly
from jaxconform.kit.subcases import subcases

AS_IN_PYTHON = invariant("A loop means what the same loop means in Python.")
STEPS = {
    "up": lambda i: i + 1,
    "up_by_two": lambda i: i + 2,
    "up_by_five": lambda i: 5 + i,
    "down": lambda i: i - 1,
    "down_by_three": lambda i: i + i.dtype.type(-3),
    "doubling": lambda i: i * 2 + 1,
}


def python_loop(goes_on, body, state):
    """None if it does not end soon."""
    for _ in range(40):
        if not goes_on(state):
            return state
        with np.errstate(over="ignore"):
            state = body(state)
    return None


def counting(loop, compare, step, start, bound, x):
    goes_on = lambda state: getattr(operator, compare)(state[0], bound)
    return loop(goes_on, lambda state: (STEPS[step](state[0]), state[1] + state[0] + 100), (start, x))


@law(
    AS_IN_PYTHON,
    compare=["lt", "le", "gt", "ge", "ne"],
    dtype=["int32", "int8"],
    full=[("compare", "dtype")],
    slow=True,
)
def test_a_counted_loop_makes_its_own_number_of_trips(compare, dtype):
    """A loop with constant ends makes as many trips as in Python, also if its counter skips or wraps."""
    ends = (
        [(0, 0), (0, 1), (1, 0), (0, 6), (3, -4)]
        if dtype == "int32"
        else [(120, 125), (-120, -127), (125, 9)]
    )
    points = [(compare, step, *np.array(pair, dtype)) for step, pair in itertools.product(STEPS, ends)]
    want = {point: counting(python_loop, *point, np.int32(0)) for point in points}
    points = [point for point in points if want[point]]

    f = jax.jit(lambda x: [counting(lax.while_loop, *point, x) for point in points])
    got = dict(zip(points, compile_quickly(f.lower(np.int32(0)))(np.int32(0))))

    for point in subcases(points, name=lambda point: "{1} from {2} to {3}".format(*point)):
        np.testing.assert_array_equal(got[point], want[point], "wrong values")


def written(xp, x, at, value):
    return np.where(np.arange(len(x)) == at, value, x) if xp is np else x.at[at].set(value)


def repeated(xp, count, body, x):
    if xp is jnp:
        return lax.fori_loop(0, count, body, x)
    for i in range(count):
        x = body(np.int32(i), x)
    return x


def beside_an_unused_loop(xp, i, a, b):
    repeated(xp, 3, lambda j, x: x, 0)
    return a + 1, xp.zeros_like(b)


# Each takes NumPy or its twin, the counter, and two vectors, and gives the next two.
BODIES = {
    "swap": lambda xp, i, a, b: (b, a),
    "fibonacci": lambda xp, i, a, b: (b, a + b),
    "repeated": lambda xp, i, a, b: (a + b, a + b),
    "invariant": lambda xp, i, a, b: (a + b * b, b),
    "constant": lambda xp, i, a, b: (a + b, xp.full_like(b, 3)),
    "second_counter": lambda xp, i, a, b: (a + b * i, b + 2),
    "reversed": lambda xp, i, a, b: (a[::-1] + i, a),
    "write": lambda xp, i, a, b: (written(xp, a, i, b[i]), b),
    "write_and_read_before": lambda xp, i, a, b: (written(xp, a, i, i), b + a),
    "write_the_next": lambda xp, i, a, b: (written(xp, a, i + 1, a[i] + a[0]), b),
    "write_backwards": lambda xp, i, a, b: (written(xp, a, 3 - i, a.sum(dtype=a.dtype)), b),
    "exchange": lambda xp, i, a, b: (written(xp, a, i, b[0]), written(xp, b, 0, a[i])),
    "inner_loop": lambda xp, i, a, b: (repeated(xp, i, lambda j, x: x + b[j], a), b),
    "unused_loop": beside_an_unused_loop,
}


def looped(xp, body, form, trips, a, b):
    step = lambda i, state: BODIES[body](xp, i, *state)
    if form == "for":
        return repeated(xp, trips, lambda i, state: step(xp.asarray(i, "int32"), state), (a, b))
    goes_on = lambda state: (state[0] < trips) if form == "while" else xp.any(state[0] + 0 * a != trips)
    loop = python_loop if xp is np else lax.while_loop
    return loop(goes_on, lambda state: (state[0] + 1, step(*state)), (np.int32(0), (a, b)))[1]


@law(AS_IN_PYTHON, body=BODIES, state=["argument", "constant"], full=[("body", "state")], slow=True)
def test_a_loop_carries_its_state_as_in_python(body, state):
    """State that is swapped, shared, constant or written in place is right after any number of trips."""
    a, b = np.int32([[1, 2, 3, 4], [50, 60, 70, 80]])
    points = [("for", 1), ("for", 3), ("while", 2), ("reduced_condition", 0), ("reduced_condition", 3)]

    f = lambda a, b: [looped(jnp, body, *point, jnp.asarray(a), jnp.asarray(b)) for point in points]
    f, arguments = (f, (a, b)) if state == "argument" else (lambda f=f: f(a, b), ())
    got = dict(zip(points, compile_quickly(jax.jit(f).lower(*arguments))(*arguments)))

    for point in subcases(points):
        np.testing.assert_array_equal(got[point], looped(np, body, *point, a, b), "wrong values")
