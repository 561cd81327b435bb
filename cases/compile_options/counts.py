"""Numbers that outgrow their type or their table: indices of a narrow dtype, and many operands."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import invariant, law
from jaxconform.kit.compiler_options import compile_quickly
from jaxconform.kit.subcases import subcases

GATHER, SCATTER = lax.GatherDimensionNumbers((), (0,), (0,)), lax.ScatterDimensionNumbers((), (0,), (0,))


def marked(x, i):
    return np.where(np.isin(np.arange(len(x)), i), -1, x)


# Each is a function of a vector and some indices, and its model.
INDEXING = {
    "index": (lambda x, i: x[i], lambda x, i: x[i]),
    "take_along_axis": (lambda x, i: jnp.take_along_axis(x, i, 0), lambda x, i: x[i]),
    "gather": (lambda x, i: lax.gather(x, i[:, None], GATHER, [1], mode="clip"), lambda x, i: x[i]),
    "gather_or_fill": (lambda x, i: lax.gather(x, i[:, None], GATHER, [1], mode="fill"), lambda x, i: x[i]),
    "dynamic_slice": (lambda x, i: lax.dynamic_slice(x, [i[0]], [1]), lambda x, i: x[i[:1]]),
    "set": (lambda x, i: x.at[i].set(-1), marked),
    "scatter": (lambda x, i: lax.scatter(x, i[:, None], np.full(len(i), -1, x.dtype), SCATTER), marked),
    "dynamic_update_slice": (
        lambda x, i: lax.dynamic_update_slice(x, np.full(1, -1, x.dtype), [i[0]]),
        lambda x, i: marked(x, i[:1]),
    ),
}


@law(
    invariant("An index in range names its element, whatever its dtype and whenever it is known."),
    dtype=["uint8", "int8", "uint16", "int16"],
    known=["argument", "constant"],
    full=[("dtype", "known")],
    slow=True,
)
def test_a_narrow_index_reaches_its_element_of_a_long_array(dtype, known):
    """The highest values of a dtype are good indices, also into an array whose length is no such value."""
    most = np.iinfo(dtype).max
    x = np.arange(2 ** np.iinfo(dtype).bits + 44, dtype="int32")

    for operation in subcases(INDEXING):
        f, model = INDEXING[operation]
        for i in (np.array([most - 27], dtype), np.array([most, 0, most // 2 + 1], dtype)):
            g = f if known == "argument" else lambda x, _, f=f, i=i: f(x, jnp.asarray(i))
            got = compile_quickly(jax.jit(g).lower(x, i))(x, i)
            np.testing.assert_array_equal(got, model(x, i), "wrong values")


def rotated(xs):
    return [*xs[1:], xs[0]]


# Each is a function of a list of vectors, and its model on their stack.
OF_MANY = {
    "sort": (lambda xs: lax.sort(xs), lambda x: x[:, x[0].argsort()]),
    "concatenate": (lambda xs: jnp.concatenate(xs), lambda x: x.ravel()),
    "select": (lambda xs: lax.select_n(xs[0] * 0 + len(xs) - 1, *xs), lambda x: x[-1]),
    "reduce": (
        lambda xs: lax.reduce(xs, [np.int32(0)] * len(xs), lambda a, b: list(map(lax.add, a, b)), [0]),
        lambda x: x.sum(1),
    ),
    "loop": (lambda xs: lax.fori_loop(0, 2, lambda _, xs: rotated(xs), xs), lambda x: np.roll(x, -2, 0)),
    "switch": (
        lambda xs: lax.switch(xs[0][0] + len(xs), [lambda x=x: x for x in xs]),
        lambda x: x[-1],
    ),
}


@law(
    invariant("An operation that takes any number of operands takes many."),
    count=[11, 17, 70],
    full=["count"],
    slow=True,
)
def test_an_operation_keeps_many_operands_in_their_order(count):
    """With more operands than a table or one digit holds, each still has its own place."""
    x = np.random.RandomState(0).permutation(4 * count).astype("int32").reshape(count, 4)

    for operation in subcases(OF_MANY):
        f, model = OF_MANY[operation]
        got = compile_quickly(jax.jit(f).lower(list(x)))(list(x))
        np.testing.assert_array_equal(got, model(x), "wrong values")
