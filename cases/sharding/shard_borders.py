"""Operations that move data across the borders of shards, for every small value of their parameters.

One program holds many instances of an operation, which makes each several times cheaper than a program of its
own. A crash takes its whole program with it, so each unusual kind of parameter has a sweep to itself.
"""

import itertools
import random

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import has, invariant, law
from jaxconform.kit.compiler_options import compile_quickly
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.shardings import on


def grid(*values, valid=lambda *point: True):
    return [point for point in itertools.product(*values) if valid(*point)]


def spans(n):
    return [(start, stop) for start in range(n) for stop in range(start + 1, n + 1)]


def cuts(n):
    """Paddings of which one is negative, and which leave something."""
    return grid(*2 * [range(1 - n, 4)], valid=lambda a, b: min(a, b) < 0 < n + min(a, 0) + min(b, 0))


def pad(x, low, high, interior=0):
    return lax.pad(x, x.dtype.type(-1), [(low, high, interior), (0, 0, 0)])


def rolled(x, k):
    """As the transpose of a transpose writes it."""
    return jnp.concatenate([pad(x, -k, 0), pad(x, 0, k - len(x))])


def rows(x, start, size):
    return lax.dynamic_slice(x, [start, start * 0], (size, 4))


def write(x, start, size):
    return lax.dynamic_update_slice(x, -x[:size], [start, start * 0])


def window(x, size, stride, low, high, base=1, gaps=1, combine=lax.add, first=0.0):
    padding = [(low, high), (0, 0)]
    return lax.reduce_window(x, first, combine, (size, 1), (stride, 1), padding, (base, 1), (gaps, 1))


def max_pool(x, *geometry):
    return window(x, *geometry, combine=lax.max, first=-np.inf)


def pools(n):
    return grid(SIZES, STRIDES, EDGES, EDGES, valid=lambda size, _, *edges: size > max(edges))


def pulled_back(f, x):
    y, pull_back = jax.vjp(f, x)
    return pull_back(y + 1)[0]


def conv(x, kernel, stride, low, high, base=1, gaps=1):
    return lax.conv_general_dilated(x.T[:, None], kernel, [stride], [(low, high)], [base], [gaps])[:, 0].T


def ramp(size):
    return np.arange(1, size + 1, dtype="float32").reshape(1, 1, size)


def gather(x, starts, size, mode):
    numbers = lax.GatherDimensionNumbers((1, 2), (), (0,))
    return lax.gather(x, starts[:, None], numbers, (size, 4), mode=mode, fill_value=0).reshape(-1, 4)


def scatter(x, starts, size, mode):
    numbers, updates = lax.ScatterDimensionNumbers((1, 2), (), (0,)), gather(x, starts[::-1], size, "clip")
    return lax.scatter_add(x, starts[:, None], updates.reshape(-1, size, 4), numbers, mode=mode)


def shapes(n):
    return grid(range(1, 4 * n + 1), range(1, 4 * n + 1), [-1], valid=lambda a, b, _: 4 * n % (a * b) == 0)


SIZES, STRIDES, EDGES, MODES = range(1, 5), range(1, 4), range(4), ["clip", "fill"]
# Each has an operation on a matrix `x` of n rows, and its parameters for n. `i[k]` is k, but is traced.
SWEEPS = {
    "slice": (lambda x, i, a, b: x[a:b], spans),
    "strided_slice": (
        lambda x, i, span, step: lax.slice_in_dim(x, *span, step),
        lambda n: grid(spans(n), [2, 3, 4]),
    ),
    "reversed_slice": (lambda x, i, a, b: x[a:b][::-1], spans),
    "pad": (lambda x, i, *p: pad(x, *p), lambda n: grid(range(n + 3), range(n + 3))),
    "negative_pad": (lambda x, i, *p: pad(x, *p), cuts),
    "interior_pad": (lambda x, i, *p: pad(x, *p), lambda n: grid(range(n), range(n), [1, 2, 3])),
    "negative_interior_pad": (lambda x, i, cut, k: pad(x, *cut, k), lambda n: grid(cuts(n), [1, 2])),
    "padded_slice": (lambda x, i, span, *p: pad(x[slice(*span)], *p), lambda n: grid(spans(n), EDGES, EDGES)),
    "roll": (lambda x, i, k: jnp.concatenate([x[k:], x[:k]]), lambda n: grid(range(1, n))),
    "wrap": (lambda x, i, a, b: jnp.concatenate([x[-a:], x, x[:b]]), lambda n: grid(*2 * [range(1, n + 1)])),
    "joined_slices": (
        lambda x, i, p, q: jnp.concatenate([x[slice(*p)], -x[slice(*q)]]),
        lambda n: grid(spans(n), spans(n)),
    ),
    "joined_pads": (
        lambda x, i, p, q: jnp.concatenate([pad(x, *p), pad(x, *q)]),
        lambda n: [((-k, 0), (0, k - n)) for k in range(1, n)],
    ),
    "rolled_twice": (lambda x, i, j, k: rolled(x, j) + rolled(x, k), lambda n: grid(*2 * [range(1, n)])),
    "joined_constant": (
        lambda x, i, a, b: jnp.concatenate([jnp.ones((a, 4), x.dtype), x[b:]]),
        lambda n: grid(range(1, n), range(n)),
    ),
    "traced_slice": (lambda x, i, a, b: rows(x, i[a], b - a), spans),
    "clamped_slice": (lambda x, i, a, b: rows(x, i[a] + len(x) - b + 1, b - a), spans),
    "constant_clamped_slice": (lambda x, i, a, b: rows(x, a + len(x) - b + 1, b - a), spans),
    "update": (lambda x, i, a, b: write(x, a, b - a), spans),
    "traced_update": (lambda x, i, a, b: write(x, i[a], b - a), spans),
    "clamped_update": (lambda x, i, a, b: write(x, i[a] + len(x) - b + 1, b - a), spans),
    "moved_rows": (
        lambda x, i, span, k: lax.dynamic_update_slice(x, x[slice(*span)], [k, 0]),
        lambda n: grid(spans(n), range(n), valid=lambda span, k: k + span[1] - span[0] <= n),
    ),
    "window": (lambda x, i, *p: window(x, *p), lambda n: grid(SIZES, [1], EDGES, EDGES)),
    "strided_window": (lambda x, i, *p: window(x, *p), lambda n: grid(SIZES, [2, 3], EDGES, EDGES)),
    "dilated_window": (
        lambda x, i, *p: window(x, *p),
        lambda n: grid([2, 3], STRIDES, EDGES, EDGES, [1], [2, 3]),
    ),
    "dilated_base": (lambda x, i, *p: window(x, *p), lambda n: grid(SIZES, STRIDES, EDGES, EDGES, [2, 3])),
    "max_pool": (lambda x, i, *p: max_pool(x, *p), pools),
    "max_pool_gradient": (lambda x, i, *p: pulled_back(lambda x: max_pool(x, *p), x), pools),
    "conv": (lambda x, i, k, *p: conv(x, ramp(k), *p), lambda n: grid(SIZES, STRIDES, EDGES, EDGES)),
    "cut_conv": (
        lambda x, i, k, *p: conv(x, ramp(k), *p),
        lambda n: grid([1, 2], STRIDES, [-1, 0, 2], [-1, 1]),
    ),
    "dilated_conv": (
        lambda x, i, k, *p: conv(x, ramp(k), *p),
        lambda n: grid([2, 3], STRIDES, EDGES, EDGES, [1], [2, 3]),
    ),
    "transposed_conv": (
        lambda x, i, k, *p: conv(x, ramp(k), *p),
        lambda n: grid(SIZES, STRIDES, EDGES, EDGES, [2, 3]),
    ),
    "split_kernel": (
        lambda x, i, *p: conv(x, x[None, None, :, 0], *p),
        lambda n: grid(STRIDES, EDGES, EDGES, [1, 2], [1, 2]),
    ),
    "cumsum": (
        lambda x, i, span, back: lax.cumsum(x[slice(*span)], 0, back),
        lambda n: grid(spans(n), [False, True]),
    ),
    "reshape": (lambda x, i, *shape: x.reshape(shape), shapes),
    "transposed_reshape": (lambda x, i, *shape: x.reshape(shape).swapaxes(0, 1).reshape(x.shape), shapes),
    "gather": (
        lambda x, i, k, *p: gather(x, i[:k] * 3 % 11, *p),
        lambda n: grid(range(1, n + 1), SIZES, MODES),
    ),
    "scatter": (
        lambda x, i, k, *p: scatter(x, i[:k] * 3 % 11, *p),
        lambda n: grid(range(1, n + 1), SIZES, MODES),
    ),
    "sort": (lambda x, i, a, b: jnp.sort(x[a:b], 0), spans),
    "top_k": (lambda x, i, a, b: lax.top_k(x[:b].T, b - a)[0].T, spans),
    "extremes": (lambda x, i, a, b: jnp.stack([x[a:b].max(0), x[a:b].sum(0) + x[a:b].argmin(0)]), spans),
    "contraction": (lambda x, i, a, b: x[a:b].T @ x[: b - a], spans),
}
# The devices along the rows, and the rows. The columns lie over a second axis of two devices.
SPLITS = [(2, 6), (4, 4), (4, 8), (3, 9), (4, 7), (4, 5)]
# The spec of the operand, and that of each result.
FLOWS = {
    "stays": (["x"], ["x"]),
    "gathered": (["x"], []),
    "scattered": ([], ["x"]),
    "turned": (["x"], [None, "x"]),
    "tiled": (["x", "y"], ["x", "y"]),
    "rebalanced": (["x", "y"], [("y", "x")]),
}
COUNT = 24


def run(f, *arguments, **options):
    return compile_quickly(jax.jit(f, **options).lower(*arguments))(*arguments)


@law(
    invariant("Shardings say where values lie, and never what they are."),
    sweep=SWEEPS,
    split=SPLITS,
    flow=FLOWS,
    batch=[0, 1],
    needs=[has.devices(lambda split, flow: split[0] * (2 if "y" in FLOWS[flow][0] else 1))],
    config={"jax_default_matmul_precision": "highest"},
    full=[("sweep", "batch")],
    slow=True,
)
def test_moving_data_across_shards_gives_what_one_device_gives(sweep, split, flow, batch):
    """Each instance of an operation gives on split rows what it gives on one device."""
    (operation, points), (devices, n), (before, after) = SWEEPS[sweep], split, FLOWS[flow]
    mesh = auto_mesh([devices, 2], "xy") if "y" in before else auto_mesh([devices], "x")
    points = random.Random(f"{split}{flow}{batch}").sample(points(n), min(COUNT, len(points(n))))
    x, i = (np.arange(n * 4, dtype="float32") * 17 % 37).reshape(n, 4), np.arange(n, dtype="int32")

    def instance(x, i, point, place):
        return place(operation(place(x, before), i, *point), after)

    constrain = lambda y, spec: lax.with_sharding_constraint(y, on(mesh, *spec))
    want = run(lambda x, i: [instance(x, i, point, lambda y, _: y) for point in points], x, i)
    got = run(
        lambda x, i: [instance(x, i, point, constrain) for point in points], x, i, out_shardings=on(mesh)
    )

    wrong = [point for point, a, b in zip(points, got, want) if not np.array_equal(a, b)]
    np.testing.assert_equal(sorted(wrong), [], err_msg=f"wrong values for the parameters {sorted(wrong)}")
