"""The compiler's rewrites of two neighbouring operations into one, and its folding of constants.

One program holds many pairs, which makes each several times cheaper than a program of its own.
"""

import functools
import math
import random

import jax
import jax.numpy as jnp
import numpy as np

from jaxconform import invariant, law
from jaxconform.kit.compiler_options import compile_quickly
from jaxconform.kit.drawn_operations import DRAWN_OPERATIONS
from jaxconform.kit.subcases import subcases

NO_VALUE_CHANGES = invariant("An optimization may change how a sum is rounded, and nothing else.")
EXACT = {"jax_default_matmul_precision": "highest"}
SMALL = [(7,), (9,), (4, 6), (5, 3), (1, 5), (4, 1), (4, 1, 1), (2, 3, 4), (3, 1, 4)]
LARGE = [(64, 128), (1031, 33), (2, 517, 67), (128, 1, 256), (1024, 1)]
WITH_KERNELS = ["broadcast", "sum", "max", "window_sum", "window_max", "dilated_window", "conv", "dot"]
KEEPING_NAN = ["sum", "max", "argmax", "window_max", "sort"]
# The operations that XLA has a rule for, or fuses, after each one.
AFTER_A_PAD = ["pad", "slice", "window_sum", "dilated_window", "conv", "gather", "sum"]
MERGED = {
    "elementwise": ["pad", "sum", "dot"],
    "transpose": ["transpose", "reshape", "sum", "dot", "dynamic_slice"],
    "reverse": ["reverse", "slice", "strided_slice", "reshape", "conv"],
    "reshape": ["reshape", "slice", "sum", "dot", "gather", "dynamic_slice", "transpose"],
    "broadcast": ["reshape", "transpose", "slice", "pad", "sum", "dynamic_slice", "gather", "dot", "reverse"],
    "slice": ["slice", "concatenate", "pad", "dynamic_slice"],
    "strided_slice": ["strided_slice", "concatenate", "reshape"],
    "pad": AFTER_A_PAD,
    "crop": AFTER_A_PAD,
    "dilate": [*AFTER_A_PAD, "strided_slice"],
    "concatenate": ["slice", "strided_slice", "sum", "dot", "concatenate"],
    "dynamic_slice": ["dynamic_slice", "slice", "dot"],
    "update": ["update", "dynamic_slice", "reshape"],
    "embed": ["embed", "slice", "reshape", "dynamic_slice"],
    "shift": ["reshape", "transpose", "shift"],
    "write_back": ["elementwise"],
    "gather": ["gather", "elementwise", "reshape"],
    "scatter": ["scatter", "gather"],
    "sum": ["sum", "broadcast"],
    "max": ["max"],
    "dot": ["transpose", "sum", "dot"],
    "iota": ["reshape", "slice", "strided_slice", "dynamic_slice", "gather", "sum", "transpose", "sort"],
}
# A crash takes its whole program with it, so the one operation that is known for that only comes first.
OTHERS = [name for name in DRAWN_OPERATIONS if name != "unit_window"]


def numbers(shape, dtype):
    return np.random.RandomState(0).randint(-4, 6, math.prod(shape)).reshape(shape).astype(dtype)


def chain(names, x, one, seed):
    dice = random.Random(seed)
    for name in names:
        x = DRAWN_OPERATIONS[name](x, dice, one)
    return x


def wrong_instances(instances, operand):
    """Runs them in one program. Each has the names of its operations, an input and a seed."""
    given = [x for _, x, _ in instances], np.int32(1)

    def f(*arguments):
        inputs, one = arguments or jax.tree.map(jnp.asarray, given)
        return [chain(names, x, one, seed) for x, (names, _, seed) in zip(inputs, instances)]

    arguments = given if operand == "argument" else ()
    got = compile_quickly(jax.jit(f).lower(*arguments))(*arguments)
    want = [chain(names, x, np.int32(1), seed) for names, x, seed in instances]
    return [k for k in range(len(instances)) if not np.array_equal(got[k], want[k])]


@law(
    NO_VALUE_CHANGES,
    first=DRAWN_OPERATIONS,
    operand=["argument", "constant"],
    draw=list(range(8)),
    full=[("first", "operand")],
    config=EXACT,
    slow=True,
)
def test_two_operations_in_a_row_agree_with_numpy(first, operand, draw):
    """Whatever the compiler makes of one operation and the next, they give what NumPy gives."""
    # A rule that is wrong is mostly so for one in twenty draws of its parameters, or fewer.
    batches = {second: [second] * (48 if operand == "argument" else 6) for second in MERGED.get(first, [])}
    batches["others"] = OTHERS * (2 if operand == "argument" else 1)

    for name in subcases(batches):
        dice = random.Random(f"{first}{name}{operand}{draw}")
        inputs = [numbers(dice.choice(SMALL), dice.choice(["float32", "int32"])) for _ in batches[name]]
        instances = [([first, second], x, dice.random()) for second, x in zip(batches[name], inputs)]
        found = wrong_instances(instances, operand)
        for second in subcases(dict.fromkeys(batches[name])):
            wrong = [k for k in found if batches[name][k] == second]
            np.testing.assert_equal(wrong, [], err_msg=f"wrong values in the instances {wrong}")


def is_right_on_every_call(names, shape, seed):
    x, one, f = numbers(shape, "float32"), np.int32(1), functools.partial(chain, names, seed=seed)
    want, compiled = f(x.astype("float64"), one), jax.jit(f)
    tolerance = 0 if abs(want).max() < 2**22 else 1e-4
    return all(np.allclose(compiled(x, one), want, tolerance, 0) for _ in range(3))


@law(
    NO_VALUE_CHANGES,
    operation=DRAWN_OPERATIONS,
    draw=list(range(8)),
    full=["operation"],
    config=EXACT,
    slow=True,
)
def test_an_operation_on_a_large_array_agrees_with_numpy(operation, draw):
    """Where library kernels and threads take over, an operation and its sums are right on every call."""
    shapes = LARGE * 3 if operation in WITH_KERNELS else random.Random(f"{operation}{draw}").sample(LARGE, 2)

    for ending in subcases(["alone", "summed"]):
        names = [operation] if ending == "alone" else [operation, "sum"]
        seeds = [f"{names}{draw}{k}" for k in range(len(shapes))]
        wrong = [k for k, shape in enumerate(shapes) if not is_right_on_every_call(names, shape, seeds[k])]
        np.testing.assert_equal(wrong, [], err_msg=f"wrong values in the instances {wrong}")


@law(NO_VALUE_CHANGES, operation=KEEPING_NAN, full=["operation"], config=EXACT, slow=True)
def test_a_nan_is_not_lost_in_a_large_array(operation):
    """A vectorized reduction passes on a NaN from the first, the last or any other place."""
    one = np.int32(1)

    for shape in subcases([(5000,), *LARGE[:3]]):
        f = functools.partial(chain, [operation], seed=f"{shape}")
        compiled, x = jax.jit(f), numbers(shape, "float32")
        for at in (0, x.size // 3, x.size - 1):
            spoiled = np.where(np.arange(x.size).reshape(shape) == at, np.float32("nan"), x)
            np.testing.assert_array_equal(compiled(spoiled, one), f(spoiled, one), "wrong values")
