"""The compiler's default optimizations, on arrays that are large enough to switch them on.

Library kernels, threads and tiles begin at certain sizes, and the ragged last tile is where they go wrong.
Arrays hold small whole numbers, so that sums are exact in any order.
"""

import random

import jax
import jax.numpy as jnp
import numpy as np

from jaxconform import invariant, law
from jaxconform.kit.subcases import subcases

NO_VALUE_CHANGES = invariant("An optimization may change how a sum is rounded, and nothing else.")
EXACT = {"jax_default_matmul_precision": "highest"}


def small_numbers(shape, dtype, seed=0):
    return np.random.RandomState(seed).randint(-2, 4, shape).astype(dtype)


# Each takes NumPy or its twin, a tall matrix, and a small square one.
PROGRAMS = {
    "arithmetic": lambda xp, x, m: xp.maximum(x * x - x, m[:1]),
    "row_sums": lambda xp, x, m: (x * x).sum(1),
    "column_sums": lambda xp, x, m: (x * m[:1]).sum(0),
    "total": lambda xp, x, m: (x - x[::-1] * x).sum(),
    "extremes": lambda xp, x, m: (x * m[:1]).max(1) - x.min(1),
    "centred": lambda xp, x, m: (x - x.max(1, keepdims=True)).sum(0),
    "two_sums": lambda xp, x, m: x.sum(1) * (x * x).sum(1),
    "masked_sum": lambda xp, x, m: xp.where(x > 0, x, m[:1]).sum(1),
    "argmax": lambda xp, x, m: x.cumsum(0).argmax(0) + x.argmin(1).sum(),
    "product": lambda xp, x, m: x @ m + m[:1],
    "scaled_product": lambda xp, x, m: x + 2 * (x @ m + m[:1]),
    "transposed_product": lambda xp, x, m: (m @ x.T).T,
    "gram": lambda xp, x, m: x.T @ x,
    "matrix_vector": lambda xp, x, m: x @ m[0],
    "vector_matrix": lambda xp, x, m: x[:, 0] @ x,
    "two_layers": lambda xp, x, m: xp.maximum(x @ m, 0) @ m.T,
    "row_sums_of_product": lambda xp, x, m: ((x @ m) ** 2).sum(1),
    "column_sums_of_product": lambda xp, x, m: ((m @ x.T) ** 2).sum(0),
    "batched_product": lambda xp, x, m: xp.einsum("ni,nj,ij->n", x, x, m),
    "outer_products": lambda xp, x, m: (x[:, :, None] * x[:, None, :]).sum(1),
    "transpose": lambda xp, x, m: (x + 1).T.reshape(x.shape),
    "differences": lambda xp, x, m: (x[1:] - x[:-1]).sum(1),
    "joined": lambda xp, x, m: xp.concatenate([x, m, -x]).sum(1),
    "padded": lambda xp, x, m: xp.pad(x, [(1, 2), (0, 1)]) * 2,
    "running_sum": lambda xp, x, m: x[::-1].cumsum(0),
    "lookup": lambda xp, x, m: m[x[:, 0].astype("int32") % len(m)].sum(1),
    "sorted": lambda xp, x, m: xp.sort(x[:, 0]),
}


@law(
    NO_VALUE_CHANGES,
    shape=[(257, 17), (1000, 64), (4097, 8), (40001, 3), (65537, 1), (130, 129), (20001, 5)],
    dtype=["float32", "int32", "float64"],
    valid=lambda shape, dtype: dtype == "float32" or shape[1] in (5, 17),
    full=[("shape", "dtype")],
    config=lambda dtype: {**EXACT, "jax_enable_x64": dtype == "float64"},
    slow=True,
)
def test_optimized_programs_on_large_arrays_agree_with_numpy(shape, dtype):
    """A jitted function of a large matrix gives what NumPy gives."""
    x, m = small_numbers(shape, dtype), small_numbers((shape[1], shape[1]), dtype, seed=1)

    for program in subcases(PROGRAMS):
        got = jax.jit(lambda x, m: PROGRAMS[program](jnp, x, m))(x, m)  # noqa: B023
        np.testing.assert_array_equal(got, PROGRAMS[program](np, x, m), err_msg="wrong values")


def drawn_shapes(dice, rank):
    """A shape of over 50,000 elements, and one that broadcasts to it."""
    shape = [1] * rank
    while np.prod(shape) < 50_000:
        shape[dice.randrange(rank)] += dice.choice([1, 1, 2]) if rank > 3 else 97
    kept = dice.sample(range(rank), dice.randint(1, rank))
    return tuple(shape), tuple(size if dim in kept else 1 for dim, size in enumerate(shape))


@law(
    NO_VALUE_CHANGES,
    rank=list(range(2, 10)),
    reduction=["sum", "max"],
    seed=[0, 1, 2],
    full=["rank"],
    slow=True,
)
def test_optimized_reductions_of_any_rank_agree_with_numpy(rank, reduction, seed):
    """A reduction of a broadcast product gives what NumPy gives, along each dimension."""
    whole, part = drawn_shapes(random.Random(f"{rank}{seed}"), rank)
    x, y = small_numbers(whole, "float32"), small_numbers(np.squeeze(np.ones(part)).shape, "float32", seed=1)

    for dim in subcases(range(rank)):
        f = lambda x, y: abs(getattr(x * y.reshape(part), reduction)(dim)) + 1  # noqa: B023
        np.testing.assert_array_equal(jax.jit(f)(x, y), f(x, y), err_msg="wrong values")
