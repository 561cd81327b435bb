"""Common operations under many shardings of their operands and results, uneven ones included.

One program holds many instances of an operation, as in shard_borders.py.
"""

import math
import random

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law
from jaxconform.kit.compiler_options import compile_quickly
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases


def indices(y, size):
    return (abs(y) % size).astype("int32")


def conv(x, kernel):
    return lax.conv_general_dilated(x, kernel, [1], "SAME")


# Each takes two arrays of one shape, with three dimensions. Their values are small, whole and of both signs.
OPERATIONS = {
    "reshard": lambda x, y: x,
    "add": lambda x, y: x + y,
    "broadcast": lambda x, y: x[:, :1] * y[0],
    "transpose": lambda x, y: x.transpose(2, 0, 1),
    "merge": lambda x, y: x.reshape(-1, x.shape[2]),
    "merge_the_last": lambda x, y: x.reshape(len(x), -1),
    "regroup": lambda x, y: x.reshape(x.shape[::-1]),
    "concatenate": lambda x, y: jnp.concatenate([x, y[:, 1:], x[:, :1]], 1),
    "stack": lambda x, y: jnp.stack([x[0], y[0], x[-1]], 1),
    "reverse": lambda x, y: x[::-1, :, ::-1],
    "pad": lambda x, y: jnp.pad(x, [(1, 0), (0, 2), (1, 1)], constant_values=y[0, 0, 0]),
    "slice": lambda x, y: x[-1:, 1:, :-1],
    "iota": lambda x, y: x + lax.broadcasted_iota(x.dtype, x.shape, 1),
    "triangle": lambda x, y: jnp.tril(x),
    "bitcast": lambda x, y: lax.bitcast_convert_type(x, "uint8"),
    "sum": lambda x, y: (x + 1).sum((0, 2)),
    "max": lambda x, y: (x - 9).max(1),
    "any": lambda x, y: (x > y + 9).any(2) | (x > -6).all(2),
    "argmax": lambda x, y: (x - 9).argmax(1),
    "cumsum": lambda x, y: lax.cumsum(x + 1, 1, reverse=True),
    "sort": lambda x, y: lax.sort((x, y), 1, num_keys=2)[1],
    "top_k": lambda x, y: lax.top_k(x - 9, 2)[0],
    "matmul": lambda x, y: jnp.einsum("bik,bjk->bij", x + 1, y + 1),
    "two_contractions": lambda x, y: jnp.einsum("ikl,jkl->ij", x + 1, y + 1),
    "outer_batch": lambda x, y: jnp.einsum("kbi,kbj->jbi", x + 1, y + 1),
    "gram": lambda x, y: jnp.einsum("ikl,jkl->ij", x + 1, x + 1),
    "conv": lambda x, y: conv(x + 1, y[..., :2] + 1),
    "kernel_gradient": lambda x, y: jax.grad(lambda k: (conv(x + 1, k) ** 2).sum())(y[..., :2]),
    "lookup": lambda x, y: x[indices(y[..., 0], len(x)), 0],
    "lookup_by_two": lambda x, y: x[indices(y[0], len(x)), indices(y[-1], x.shape[1]), 0],
    "take_along_axis": lambda x, y: jnp.take_along_axis(x, indices(y, x.shape[1]), 1),
    "take_or_fill": lambda x, y: jnp.take(x, indices(y[0, 0], 7), 1, fill_value=9),
    "scatter_add": lambda x, y: x.at[:, indices(y[0, :, 0], 7)].add(y + 1),
    "scatter_max": lambda x, y: x.at[indices(y[:, 0, 0], 7)].max(y - 3),
    "scatter_multiply": lambda x, y: x.at[:, :, indices(y[0, 0], 7)].multiply(y),
    "batched_scatter": lambda x, y: jax.vmap(lambda x, y: x.at[indices(y[:, 0], 7)].add(y + 1))(x, y),
    "read_a_row": lambda x, y: lax.dynamic_index_in_dim(x, indices(y[0, 0, 0], x.shape[1]), 1),
    "write_a_row": lambda x, y: lax.dynamic_update_index_in_dim(
        x, y[:, 0], indices(y[0, 0, 0], x.shape[1]), 1
    ),
    "scan": lambda x, y: lax.scan(lambda total, row: (total + row, total), y[0], x)[1],
    "branch": lambda x, y: lax.cond(y[0, 0, 0] > 0, lambda: x[:, ::-1], lambda: x + y),
}
MESHES = [(4, 2), (2, 2, 2)]
SHAPES = [(4, 8, 4), (3, 5, 6), (2, 2, 3), (1, 7, 2)]
COUNT = 12
SAME_VALUES = invariant("Shardings say where values lie, and never what they are.")
EACH_OPERATION = dict(
    config={"jax_default_matmul_precision": "highest"},
    full=["operation"],
    slow=True,
    env={"JAX_NUMPY_RANK_PROMOTION": None},
)


def numbers(shape, step):
    return (np.arange(math.prod(shape), dtype="float32") * step % 13 - 6).reshape(shape)


def placed(x, mesh, seed):
    """Deals most axes of the mesh to the dimensions of `x`, in any order."""
    dice, dims = random.Random(seed), [[] for _ in x.shape]
    for axis in dice.sample(mesh.axis_names, len(mesh.axis_names)):
        if dice.random() < 0.8:
            dice.choice(dims).append(axis)
    return lax.with_sharding_constraint(x, on(mesh, *[tuple(axes) or None for axes in dims]))


@law(
    SAME_VALUES,
    operation=OPERATIONS,
    mesh=MESHES,
    shape=SHAPES,
    needs=[has.devices(lambda mesh: math.prod(mesh))],
    **EACH_OPERATION,
)
def test_an_operation_gives_one_result_under_every_sharding(operation, mesh, shape):
    """However its operands and its result are split, an operation gives what it gives on one device."""
    f, seeds = OPERATIONS[operation], [f"{operation}{mesh}{shape}{k}" for k in range(COUNT)]
    mesh = auto_mesh(mesh, "abc"[: len(mesh)])
    x, y = (numbers(shape, step) for step in (5, 7))

    def instances(x, y):
        return [placed(f(placed(x, mesh, s + "x"), placed(y, mesh, s + "y")), mesh, s) for s in seeds]

    lowered = jax.jit(instances, out_shardings=on(mesh)).lower(x, y)
    got, want = compile_quickly(lowered)(x, y), jax.jit(f)(x, y)

    wrong = [k for k in range(COUNT) if not np.array_equal(got[k], want)]
    np.testing.assert_equal(wrong, [], err_msg=f"wrong values in the instances {wrong}")


# These leave no doubt what becomes of NaN and of infinities.
WITH_SPECIAL_VALUES = [
    *["reshard", "concatenate", "reverse", "pad", "triangle", "sum", "max", "argmax", "cumsum", "sort"],
    *["top_k", "matmul", "two_contractions", "lookup", "take_along_axis", "scatter_add", "scatter_max"],
    *["read_a_row", "write_a_row"],
]


@law(
    SAME_VALUES,
    operation=WITH_SPECIAL_VALUES,
    shape=SHAPES,
    needs=[has.devices(8)],
    **EACH_OPERATION,
)
def test_nan_and_infinities_stay_in_their_place_under_every_sharding(operation, shape):
    """A sharded operation neither loses nor spreads them, as padding or a mask that multiplies would."""
    f, seeds = OPERATIONS[operation], [f"{operation}{shape}{k}" for k in range(COUNT // 2)]
    mesh = auto_mesh([4, 2], "ab")
    x, y = (numbers(shape, step) for step in (5, 7))
    special = {"nan": np.nan, "infinity": np.inf, "negative_infinity": -np.inf}

    def instances(x, y):
        return [placed(f(placed(x, mesh, s + "x"), placed(y, mesh, s + "y")), mesh, s) for s in seeds]

    compiled = compile_quickly(jax.jit(instances, out_shardings=on(mesh)).lower(x, y))

    for name in subcases(special):
        spoiled = np.where(abs(x) > 4, np.float32(special[name]), x)
        got, want = compiled(spoiled, y), jax.jit(f)(spoiled, y)
        wrong = [k for k in range(len(seeds)) if not np.array_equal(got[k], want, equal_nan=True)]
        np.testing.assert_equal(wrong, [], err_msg=f"wrong values in the instances {wrong}")


def heavy_diagonal(x):
    return jnp.tril(x[..., : x.shape[1]]) + 50 * jnp.eye(x.shape[1], dtype=x.dtype)[None]


# The partitioner has a special way for most of these. Some of them round.
WITH_HANDLERS = OPERATIONS | {
    "fft": lambda x, y: jnp.fft.fft(lax.complex(x, y)),
    "inverse_fft_of_two": lambda x, y: jnp.fft.ifft2(lax.complex(x, y)),
    "real_fft": lambda x, y: jnp.fft.rfft(x)[..., 1:],
    "triangular_solve": lambda x, y: lax.linalg.triangular_solve(heavy_diagonal(x), y, left_side=True),
    "roll": lambda x, y: jnp.roll(x, [1, -3, 5], [0, 1, 2]),
    "window": lambda x, y: lax.reduce_window(x, -np.inf, lax.max, (2, 3, 4), (1, 1, 1), "SAME"),
    "argsort": lambda x, y: jnp.argsort(x[0].ravel()).reshape(x.shape[1:]),
    "top_k_indices": lambda x, y: lax.top_k(x, 2)[1],
    "update_region": lambda x, y: x.at[1:, 2:5, 3:-2].set(y[1:, 1:4, 5:]),
}


def along(x, mesh, dim, axes):
    """A result of a lower rank is split along its last dimension."""
    return lax.with_sharding_constraint(x, on(mesh, *[None] * min(dim, x.ndim - 1), axes))


@law(
    SAME_VALUES,
    operation=WITH_HANDLERS,
    needs=[has.devices(4)],
    **EACH_OPERATION,
)
def test_an_operation_holds_along_a_dimension_that_all_devices_split(operation):
    """Its result is the same where a shard's position is not its device's, or only one side is split."""
    f, mesh = WITH_HANDLERS[operation], auto_mesh([2, 2], "ab")
    x, y = (numbers((4, 8, 16), step) for step in (5, 7))
    sides = {"both": [("b", "a")] * 2, "reordered": [("b", "a"), ("a", "b")], "result": [None, ("b", "a")]}

    for side in subcases(sides):
        before, after = sides[side]

        def instances(x, y, before=before, after=after):
            operands = [[along(z, mesh, dim, before) for z in (x, y)] for dim in range(3)]
            return [along(f(*operands[dim]), mesh, dim, after) for dim in range(3)]

        lowered = jax.jit(instances, out_shardings=on(mesh)).lower(x, y)
        got, want = compile_quickly(lowered)(x, y), jax.jit(f)(x, y)
        wrong = [dim for dim in range(3) if not np.allclose(got[dim], want, 0, 1e-3)]
        np.testing.assert_equal(wrong, [], err_msg=f"wrong values along the dimensions {wrong}")


@law(
    invariant("A partly manual map applies its function to each block, however the rest is split."),
    operation=WITH_HANDLERS,
    needs=[has.devices(8), has.api("jax.set_mesh")],
    **EACH_OPERATION,
)
def test_an_operation_holds_in_a_partly_manual_map(operation):
    """Within each block, it may be split along any dimension by the axes that are still automatic."""
    f, mesh = WITH_HANDLERS[operation], auto_mesh([2, 2, 2], "amb")
    x, y = (numbers((2, 4, 8, 16), step) for step in (5, 7))
    y[1, 0, 0, 0] = y[0, 0, 0, 0]  # Blocks that take different branches wait for each other until a timeout.
    specs = [("a", None, "b"), (None, ("b", "a")), (None, None, "a"), (None, None, ("a", "b"))]

    def instances(x, y):
        split = lambda block, spec: lax.with_sharding_constraint(block[0], P(*spec))
        return [f(split(x, spec), split(y, spec))[None] for spec in specs]

    mapped = jax.shard_map(instances, in_specs=P("m"), out_specs=P("m"), axis_names={"m"}, check_vma=False)
    with jax.set_mesh(mesh):
        got = compile_quickly(jax.jit(mapped).lower(x, y))(x, y)

    want = [jax.jit(f)(*blocks) for blocks in zip(x, y)]
    wrong = [k for k in range(len(specs)) if not np.allclose(got[k], want, 0, 1e-3)]
    np.testing.assert_equal(wrong, [], err_msg=f"wrong values in the instances {wrong}")
