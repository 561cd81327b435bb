"""Sizes that an export does not know. What it concludes and computes must hold for every size."""

import itertools
import operator
import random

import jax
import jax.numpy as jnp
import numpy as np
from jax import export, lax

from jaxconform import has, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.derivatives import with_jvp_rule
from jaxconform.kit.subcases import subcases

OPERATORS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "square": lambda x, y: x * x,
    "floordiv": operator.floordiv,
    "mod": operator.mod,
    "max": lambda x, y: jax.core.max_dim(x, y),
    "min": lambda x, y: jax.core.min_dim(x, y),
}
# Each is what an export is told, and the same as a function of the sizes.
CONSTRAINTS = {
    "none": ([], lambda a, b: True),
    "bounds": (["a >= 3", "b <= 4"], lambda a, b: a >= 3 and b <= 4),
    "order": (["a >= b + 1"], lambda a, b: a > b),
    "multiple": (["mod(a, 2) == 0"], lambda a, b: a % 2 == 0),
}


def drawn(dice, depth, top=None):
    """A name, a number, or an operator with two such expressions."""
    if not top and (depth == 0 or dice.random() < 0.15):
        return dice.choice(["a", "a", "a", "b", "b", -3, -1, 1, 2, 3])
    return top or dice.choice(["sub", *OPERATORS]), drawn(dice, depth - 1), drawn(dice, depth - 1)


def value(expression, sizes):
    if isinstance(expression, tuple):
        name, left, right = expression
        return OPERATORS[name](value(left, sizes), value(right, sizes))
    return sizes.get(expression, expression)


def unless_open(function, *arguments):
    """None where JAX says that it cannot tell. The error's class has had several homes."""
    try:
        return function(*arguments)
    except Exception as error:
        if type(error).__name__ != "InconclusiveDimensionOperation":
            raise
    return None


def is_refuted(expression, constraints):
    """Whether some sizes break a bound that JAX is sure of. One that can divide by zero has no bounds."""
    told, holds = CONSTRAINTS[constraints]
    points = [dict(a=a, b=b) for a, b in itertools.product(range(1, 8), repeat=2) if holds(a, b)]
    try:
        values = [value(expression, point) for point in points]
    except ZeroDivisionError:
        return False
    size = unless_open(value, expression, dict(zip("ab", export.symbolic_shape("a, b", constraints=told))))
    answers = {
        bound: unless_open(operator.ge, size, bound) for bound in (-3, -1, 0, 1, 2, 4) if size is not None
    }
    return any(sure not in (None, each >= bound) for bound, sure in answers.items() for each in values)


@law(
    stated("https://docs.jax.dev/en/latest/export/shape_poly.html"),
    top=OPERATORS,
    constraints=CONSTRAINTS,
    full=[("top", "constraints")],
    slow=True,
)
def test_what_is_decided_of_a_symbolic_size_holds_for_every_size(top, constraints):
    """A comparison of symbolic sizes is true for all sizes that the constraints allow, or is left open."""
    with control("a plain comparison is decided"):
        assert unless_open(operator.ge, export.symbolic_shape("a")[0], 1), "it is not"

    for depth in subcases([2, 3]):
        dice = random.Random(f"{top}{constraints}{depth}")
        expressions = [drawn(dice, depth, top) for _ in range(100)]
        wrong = [each for each in expressions if is_refuted(each, constraints)]
        assert not wrong, f"wrong bounds for {len(wrong)} expressions, such as {wrong[0]}"


# Each takes a function of a vector, and gives one that computes the same in a program within the program.
ENCLOSURES = {
    "jit": lambda f: jax.jit(f),
    "checkpoint": lambda f: jax.checkpoint(f),
    "custom_jvp": with_jvp_rule,
    "cond": lambda f: lambda x: lax.cond(x[0] > 0, f, lambda x: x, x),
    "while": lambda f: lambda x: lax.while_loop(lambda s: s[0] < 1, lambda s: (1, f(s[1])), (0, x))[1],
    "scan": lambda f: lambda x: lax.map(f, x[None])[0],
    "platform": lambda f: lambda x: lax.platform_dependent(x, cpu=f, default=f),
    "composite": lambda f: lambda x: lax.composite(f, "jaxconform.f")(x),
    "linear_solve": lambda f: lambda x: lax.custom_linear_solve(f, x, lambda _, x: f(x), symmetric=True),
}
# Each is linear, and needs the size in another way.
OF_THE_SIZE = {
    "elementwise": lambda x: x + x,
    "factor": lambda x: x * x.shape[0],
    "iota": lambda x: x * jnp.arange(x.shape[0], dtype=x.dtype),
    "rotation": lambda x: jnp.concatenate([x[-1:], x[:-1]]),
}


@law(
    stated("https://docs.jax.dev/en/latest/export/shape_poly.html"),
    enclosure=ENCLOSURES,
    needs=[has.api("jax.lax.composite").when(enclosure=["composite"])],
    full=["enclosure"],
    slow=True,
)
def test_a_symbolic_size_reaches_every_inner_program(enclosure):
    """An export for any length gives the function's own result, wherever in it the length is needed."""
    shaped = jax.ShapeDtypeStruct(export.symbolic_shape("n", constraints=["n >= 2"]), "float32")
    x = np.float32([1, 2, 3])

    for use in subcases(OF_THE_SIZE):
        exported = export.export(jax.jit(ENCLOSURES[enclosure](OF_THE_SIZE[use])))(shaped)
        np.testing.assert_array_equal(exported.call(x), OF_THE_SIZE[use](x), "wrong values")
