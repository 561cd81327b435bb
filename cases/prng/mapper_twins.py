"""What one mapper refuses, the others refuse, and what they accept they agree on."""

import jax
import numpy as np
from jax import lax

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_same, shuffled
from jaxconform.kit.collectives import COLLECTIVES, MODELS, in_groups
from jaxconform.kit.errors import error_of
from jaxconform.kit.mappers import MAPPERS
from jaxconform.kit.subcases import subcases

X = np.float32([[1, 2], [5, 6]])

# Each misuses a mapper that has the signature of pmap and vmap.
MISUSES = {
    "unequal_sizes": lambda mapper: mapper(lambda x, y: x)(X, X[:1]),
    "scalar_argument": lambda mapper: mapper(lambda x, y: x)(X, 1.0),
    "no_mapped_argument": lambda mapper: mapper(lambda x: x, in_axes=None)(X),
    "in_axis_too_large": lambda mapper: mapper(lambda x: x, in_axes=2)(X),
    "out_axis_too_large": lambda mapper: mapper(lambda x: x, out_axes=2)(X),
    "too_many_in_axes": lambda mapper: mapper(lambda x: x, in_axes=(0, 0))(X),
    "too_many_out_axes": lambda mapper: mapper(lambda x: (x, x), out_axes=(0, 0, 0))(X),
    "unmapped_result_that_differs": lambda mapper: mapper(lambda x: x, out_axes=None)(X),
    "unbound_axis": lambda mapper: mapper(lambda x: lax.psum(x, "j"), axis_name="i")(X),
    "repeated_axis": lambda mapper: mapper(lambda x: lax.psum(x, ("i", "i")), axis_name="i")(X),
}


@law(
    stated("https://github.com/jax-ml/jax/issues/21671"),
    misuse=MISUSES,
    mapper=["vmap", "pmap"],
    needs=[has.devices(2)],
    full=[("misuse", "mapper")],
)
def test_pmap_and_vmap_refuse_the_same_misuses(misuse, mapper):
    """Arguments and axes that have no meaning are refused by both mappers."""
    assert error_of(MISUSES[misuse], getattr(jax, mapper)), "the call is accepted"


@law(
    invariant("A collective over groups is that collective within each group"),
    collective=["psum", "pmean", "pmax"],
    mapper=["pmap", "unchecked_shard_map"],
    needs=[has.devices(4)],
    full=[("collective", "mapper")],
)
def test_groups_of_unequal_sizes_are_right_or_refused(collective, mapper):
    """A reduction over groups of unequal sizes reduces each group alone, unless it is refused."""
    x, groups = shuffled(4, 2), [[2], [1, 3, 0]]
    f = MAPPERS[mapper](lambda x: COLLECTIVES[collective](x, "i", axis_index_groups=groups), 4)

    if not isinstance(error_of(f, x), ValueError):
        assert_same(np.asarray(f(x)), in_groups(MODELS[collective], x, groups), groups)


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.pmap.html"),
    in_axes=[(1, None), (2, 1)],
    out_axes=[0, 2],
    route=["call", "jit", "compiled"],
    needs=[has.devices(2)],
    valid=lambda in_axes, out_axes: (None in in_axes) == (out_axes == 2),
    full=[("in_axes", "route")],
    config={"jax_enable_x64": False},
    slow=True,
)
def test_pmap_maps_over_any_axes(in_axes, out_axes, route):
    """Each device gets its slice along `in_axes`, and its result is stacked along `out_axes`."""
    x, y = shuffled(2, 2, 2), shuffled(2, 2, 2)[::-1] ** 2
    f = lambda x, y: x * lax.psum(y.sum(), "i") + lax.axis_index("i")
    xs, ys = (
        [a] * 2 if axis is None else np.moveaxis(a, axis, 0) for a, axis in zip((x, y), in_axes, strict=True)
    )
    want = np.stack([xs[i] * (ys[0] + ys[1]).sum() + i for i in range(2)], out_axes)

    g = jax.pmap(f, axis_name="i", in_axes=in_axes, out_axes=out_axes)
    if route == "jit":
        g = jax.jit(g)
    elif route == "compiled":
        g = g.lower(x, y).compile()

    assert_same(np.asarray(g(x, y)), want, "the result")


# Each has the arguments of a call, and their axes. Every mapped dimension has the length 2.
A, B = np.float32([[1, 2], [3, 4]]), np.float32([[5, 6], [8, 7]])
TREES = {
    "prefix": (((A, B), A), (1, None)),
    "leaves": (((A, B), A), ((0, None), 1)),
    "empty_first": ((None, (A, B)), (None, 0)),
    "empty_last": (((A, B), {}), (1, None)),
    "dictionary": (({"b": A, "a": B},), ({"a": 1, "b": 0},)),
    "negative": ((A, B), (-1, -2)),
    "one_for_all": ((A, [B, None]), 1),
}


@law(
    invariant("pmap and vmap read their axes alike."),
    tree=TREES,
    needs=[has.devices(2)],
    full=["tree"],
    slow=True,
)
def test_pmap_and_vmap_map_a_pytree_alike(tree):
    """For trees with any number of leaves, pmap gives what vmap gives. It may refuse a negative axis."""
    arguments, in_axes = TREES[tree]
    f = lambda *arguments: [leaf + 1 for leaf in jax.tree.leaves(arguments)]

    for out_axes in subcases([0, 1, -1] if tree == "prefix" else [0]):
        mapped = jax.pmap(f, in_axes=in_axes, out_axes=out_axes)
        if (tree != "negative" and out_axes >= 0) or not error_of(mapped, *arguments):
            got, want = mapped(*arguments), jax.vmap(f, in_axes, out_axes)(*arguments)
            for y, z in zip(got, want, strict=True):
                np.testing.assert_array_equal(y, z, "wrong values")
