"""The compiler's algebra on single elements, at the values where an identity stops holding.

The reference applies one operation at a time to arrays whose values the compiler cannot see.
"""

import itertools
import random

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import has, invariant, law
from jaxconform.kit.compiler_options import compile_quickly
from jaxconform.kit.dtypes import DTYPES, WIDE, edge_values, spelled_out
from jaxconform.kit.subcases import subcases

ONE_MEANING = invariant("An operation means the same whatever the compiler knows of its operands.")


def as_number(compare):
    return lambda x, y: compare(x, y).astype(x.dtype)


ON_ANY_NUMBERS = {
    "add": lax.add,
    "sub": lax.sub,
    "mul": lax.mul,
    "max": lax.max,
    "min": lax.min,
    "lt": as_number(lax.lt),
    "ge": as_number(lax.ge),
    "eq": as_number(lax.eq),
    "abs": lambda x, y: jnp.abs(x),
    "sign": lambda x, y: lax.sign(x),
    "select": lambda x, y: lax.select(x > y, y, x),
}
# Division by zero and its overflow are left to the backend.
ON_INTEGERS = ON_ANY_NUMBERS | {
    "div": lambda x, y: lax.div(x, lax.max(y, jnp.ones_like(y))),
    "rem": lambda x, y: lax.rem(x, lax.max(y, jnp.ones_like(y))),
    "and": lax.bitwise_and,
    "or": lax.bitwise_or,
    "xor": lax.bitwise_xor,
    "shift_left": lax.shift_left,
    "shift_right": lax.shift_right_arithmetic,
    "shift_right_logical": lax.shift_right_logical,
    "narrowed": lambda x, y: x.astype("int8").astype(x.dtype),
    "unsigned": lambda x, y: x.astype("uint8").astype(x.dtype),
}
# Each gives the operands of an operation from a value, the program's input, and a constant.
OPERANDS = {
    "itself": lambda value, x, c: (value, value),
    "input": lambda value, x, c: (value, x),
    "constant": lambda value, x, c: (value, c),
    "constant_first": lambda value, x, c: (c, value),
}


def applied(operation, operands, value, x, c):
    return ON_INTEGERS[operation](*OPERANDS[operands](value, x, c))


@law(
    ONE_MEANING,
    first=ON_INTEGERS,
    dtype=["int32", "int8", "uint32", "uint8"],
    draw=list(range(6)),
    full=["first"],
    slow=True,
)
def test_integer_arithmetic_wraps_alike_under_jit(first, dtype, draw):
    """Two integer operations give under jit what they give one by one, also where they overflow."""
    ends = np.iinfo(dtype).max, np.iinfo(dtype).min
    values = np.array([0, 0, 1, 2, 3, 4, 7, 8, 12, 31, 100, 50_000, -1, -2, -7, *ends]).astype(dtype)

    def results(x):
        dice, constants = random.Random(draw), [lax.full(x.shape, c) for c in values]
        firsts = [applied(first, kind, x, lax.rev(x, [0]), dice.choice(constants)) for kind in OPERANDS]
        points = list(itertools.product(OPERANDS, firsts))
        return {
            second: [applied(second, kind, value, x, dice.choice(constants)) for kind, value in points]
            for second in ON_INTEGERS
        }

    f = jax.jit(lambda x: {second: lax.concatenate(ys, 0) for second, ys in results(x).items()})
    got, want = compile_quickly(f.lower(values))(values), results(jnp.asarray(values))

    for second in subcases(ON_INTEGERS):
        np.testing.assert_array_equal(got[second], np.concatenate(want[second]), "wrong values")


UNARY = ["exp", "log", "log1p", "expm1", "sqrt", "rsqrt", "tanh", "logistic", "sin", "floor", "round", "sign"]
BINARY = ["add", "sub", "mul", "div", "rem", "pow", "atan2", "max", "min"]
# Each gives an operand that the compiler can work out, wholly or in part, from an input and a constant.
KNOWN = {
    "constant": lambda x, c: c,
    "product": lambda x, c: x * c,
    "cancelled": lambda x, c: (x.astype("int32") ^ x.astype("int32")).astype(x.dtype) + c,
}


@law(
    ONE_MEANING,
    function=UNARY + BINARY,
    dtype=["float32", "float64"],
    valid=lambda function, dtype: function in UNARY or dtype == "float32",
    full=[("function", "dtype")],
    config=lambda dtype: {"jax_enable_x64": dtype == "float64"},
    slow=True,
)
def test_a_function_of_a_special_constant_is_as_of_that_value(function, dtype):
    """NaN, infinities, zero and one give the same result as constants and as arguments."""
    f = getattr(lax, function)
    constants, x = np.array([0, 1, -1, 2, 0.5, np.inf, -np.inf, np.nan], dtype), np.array(0.25, dtype)

    def results(x, known):
        operands = [KNOWN[known](x, jnp.asarray(c)) for c in constants]
        if function in UNARY:
            return [f(a) for a in operands]
        return [y for a in operands for y in (f(a, a), f(a, x), f(x, a))]

    got = jax.jit(lambda x: {known: jnp.stack(results(x, known)) for known in KNOWN})(x)

    for known in subcases(KNOWN):
        want = np.array(results(jnp.asarray(x), known))
        np.testing.assert_allclose(got[known], want, rtol=1e-5, atol=1e-7, err_msg="wrong values")


def bits_of(dtype):
    return (jnp.iinfo if "int" in dtype else jnp.finfo)(getattr(jnp, dtype)).bits


@law(
    ONE_MEANING,
    dtype=[name for name in DTYPES if name not in ("bool", "complex64", "complex128")],
    needs=[has.feature("no such dtype", lambda dtype: hasattr(jnp, dtype))],
    full=["dtype"],
    config=lambda dtype: {"jax_enable_x64": dtype in WIDE},
    # A wrong size of a packed constant corrupts the heap.
    isolation="fresh",
    slow=True,
)
def test_a_constant_is_converted_like_an_argument(dtype):
    """Conversions and bitcasts to a dtype and from it give the same for a constant as for an argument."""
    to, own = getattr(jnp, dtype), edge_values(dtype)
    own = np.resize(own[np.isfinite(own.astype("float64"))], (4, 4))
    packed = own if bits_of(dtype) >= 8 else own[:, : 8 // bits_of(dtype)]
    words = np.uint8([0x21, 0x32, 0x24, 0x3A, 0x19, 0x28, 0x2B, 0x37])
    steps = {
        "to": (lambda x: x.astype(to), np.float32([0.5, 1, 1.25, 1.0625, 1.5])),
        "from": (lambda x: x.astype("float32"), own),
        "bitcast_to": (
            lambda x: lax.bitcast_convert_type(x, to),
            words.reshape(-1, max(bits_of(dtype) // 8, 1)),
        ),
        "bitcast_from": (lambda x: lax.bitcast_convert_type(x, "uint8"), packed),
    }

    for step in subcases(steps):
        f, x = steps[step]
        got, want = jax.jit(lambda: f(jnp.asarray(x)))(), jax.jit(f)(x)  # noqa: B023
        np.testing.assert_array_equal(spelled_out(got), spelled_out(want), "wrong values")
