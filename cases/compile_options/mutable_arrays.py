"""Mutable arrays, which JAX turns into plain ones and back as it compiles."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import has, invariant, law
from jaxconform.kit.arrays import numbered
from jaxconform.kit.compiler_options import compile_quickly
from jaxconform.kit.subcases import subcases

AS_ON_ARRAYS = invariant("A write to a ref means the same update of an array, under any transformation.")
PARTS = {"all": ..., "row": 1, "columns": np.s_[:, 1:], "listed": np.s_[np.array([1, 0]), 0]}


def twice(update, ref, x):
    update(ref, x)
    update(ref, x)


# Each applies an update of a ref by an array twice.
REPEATERS = {
    "python": twice,
    "jit": lambda update, ref, x: twice(jax.jit(update), ref, x),
    "scan": lambda update, ref, x: lax.scan(lambda c, _: (c, update(ref, x)), 0, length=2),
    "cond": lambda update, ref, x: lax.cond(True, lambda: twice(update, ref, x), lambda: None),
}


def on_a_ref(repeater, at):
    def update(ref, x):
        ref[at] = ref[at] * x[at]
        ref[at] += 1

    def repeated(ref, x):
        REPEATERS[repeater](update, ref, x)

    return repeated


def on_an_array(y, x, at):
    for _ in range(2):
        y = y.at[at].set(y[at] * x[at] + 1)
    return y


def through_a_ref(f, y, x):
    ref = jax.new_ref(y)
    f(ref, x)
    return ref[...]


@law(
    AS_ON_ARRAYS,
    repeater=REPEATERS,
    transformation=["vmap_0", "vmap_1", "vmap_2", "grad", "jvp"],
    # JAX says that it does not implement the others, or did so until lately.
    valid=lambda repeater, transformation: repeater != "cond" or transformation == "jvp",
    needs=[has.api("jax.new_ref")],
    full=[("repeater", "transformation")],
    slow=True,
)
def test_updates_of_a_ref_agree_with_updates_of_an_array(repeater, transformation):
    """Reads and writes of any part of a ref give the values and derivatives of their pure twins."""
    y, x = numbered(3, 3, 3).astype("float32"), numbered(3, 3, 3).astype("float32") % 4

    for part in subcases(PARTS):
        impure, pure = on_a_ref(repeater, PARTS[part]), lambda y, x: on_an_array(y, x, PARTS[part])  # noqa: B023
        if transformation.startswith("vmap"):
            dim = int(transformation[-1])
            impure, pure = jax.vmap(impure, (dim, 0)), jax.vmap(pure, (dim, 0), dim)
        pair = [lambda y, x, f=impure: through_a_ref(f, y, x), pure]
        if transformation == "grad":
            pair = [jax.grad(lambda y, x, f=f: f(y, x).sum(), (0, 1)) for f in pair]
        if transformation == "jvp":
            pair = [lambda y, x, f=f: jax.jvp(f, (y, x), (x, y)) for f in pair]
        both = jax.jit(lambda y, x: [f(y, x) for f in pair])  # noqa: B023
        np.testing.assert_array_equal(*compile_quickly(both.lower(y, x))(y, x), "wrong values")


# Each is a function of three vectors.
DIFFERENTIATED = {
    "arithmetic": lambda a, b, c: a * b + c * c,
    "slices": lambda a, b, c: jnp.concatenate([lax.slice(a, [1], [3]), b[::2] * c[np.array([0, 0])]]),
    "jit": lambda a, b, c: jax.jit(lambda c, a: a * b * c)(c, a),
    "scan": lambda a, b, c: lax.scan(lambda y, x: (y * a + b * x, None), a, c)[0],
    "scan_of_constants": lambda a, b, c: lax.scan(lambda y, _: (y * a + b - c * y, None), b * 0, length=2)[0],
    "cond": lambda a, b, c: lax.cond(a[0] > 0, lambda: a * b + 2 * c, lambda: c),
    "checkpoint": lambda a, b, c: jax.checkpoint(lambda a, b: a * b * c)(a, b),
}


@law(
    invariant("Where a gradient is stored changes nothing of it."),
    function=DIFFERENTIATED,
    needs=[has.api("jax.ad.GradValue")],
    full=["function"],
    slow=True,
)
def test_a_gradient_is_the_same_in_a_ref(function):
    """Each gradient is right, whichever of them are added into refs and whichever are returned."""
    f, primals = DIFFERENTIATED[function], list(np.float32([[1, 2, 3, 4], [5, 6, 7, 8], [2, 0, 1, 3]]))
    want = jax.jit(lambda *xs: jax.vjp(f, *xs)[1](f(*xs)))(*primals)

    for chosen in subcases([(0,), (1,), (2,), (0, 2)]):

        def gradients(*xs, chosen=chosen):
            y, pull_back = jax.vjp(f, *xs)
            refs = [jax.new_ref(0 * x) if k in chosen else jax.ad.GradValue() for k, x in enumerate(xs)]
            returned = pull_back.with_refs(*refs)(y)
            return [refs[k][...] if k in chosen else returned[k] for k in range(3)]

        got = compile_quickly(jax.jit(gradients).lower(*primals))(*primals)
        np.testing.assert_array_equal(got, want, "wrong values")
