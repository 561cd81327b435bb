"""Which axes a collective names: one of several, a tuple, one of size 1, none, or one that two maps bind."""

import jax
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_same, shuffled
from jaxconform.kit.collectives import CALLS, COLLECTIVES, MODELS, over_names
from jaxconform.kit.errors import error_of
from jaxconform.kit.mappers import MAPPERS, NESTED_MAPPERS, map_over, nested_devices
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.subcases import subcase, subcases

DOCS = stated("https://docs.jax.dev/en/latest/jax.lax.html#parallel-operators")
ONE_NUMBERING = invariant("axis_index and the collectives must agree on which member is which")
DEVICES = has.devices(nested_devices)


@law(
    DOCS,
    collective=["ppermute", "all_gather", "all_to_all", "psum", "pmax", "tiled_psum_scatter"],
    nesting=["mesh", "vmap_vmap", "pmap_vmap", "vmap_pmap", "unchecked_mesh"],
    needs=[DEVICES],
    full=["collective", "nesting"],
    slow=True,
)
def test_a_collective_leaves_the_other_axis_alone(collective, nesting):
    """Under two named axes, a collective over either one acts separately at each position of the other."""
    x = shuffled(2, 3, 6, 6, 6)
    calls = {"i": CALLS[collective](2)[-1], "j": CALLS[collective](3)[-1]}

    f = lambda x: {name: COLLECTIVES[collective](x, name, **call) for name, call in calls.items()}
    results = NESTED_MAPPERS[nesting](f, 2, 3)(x)

    for name, call in subcases(calls.items()):
        assert_same(results[name], over_names(MODELS[collective], x, name, **call), f"over {name}")


@law(
    stated("https://github.com/jax-ml/jax/issues/34249", *DOCS.sources),
    collective=["psum", "ppermute", "all_gather"],
    nesting=["vmap_shard_map", "shard_map_vmap"],
    over=["devices", "batch"],
    needs=[DEVICES],
    full=[("collective", "over")],
    share=0.6,
)
def test_checked_shard_map_and_named_vmap_nest(collective, nesting, over):
    """Where a checked shard_map and a named vmap are nested, a collective may name the axis of either."""
    name = "i" if nesting.startswith("vmap") == (over == "batch") else "j"
    x = shuffled(2, 3, 2)
    call = CALLS[collective](2 if name == "i" else 3)[0]

    got = NESTED_MAPPERS[nesting](lambda x: COLLECTIVES[collective](x, name, **call), 2, 3)(x)

    assert_same(got, over_names(MODELS[collective], x, name, **call), f"over {name}")


@law(
    ONE_NUMBERING,
    collective=[
        "all_gather",
        "tiled_all_gather",
        "all_to_all",
        "psum",
        "pmean",
        "pmin",
        "tiled_psum_scatter",
    ],
    nesting=["mesh", "vmap_vmap", "pmap_vmap", "vmap_pmap"],
    # vmap does not implement gathering or scattering over a tuple.
    valid=lambda collective, nesting: nesting == "mesh" or collective in ("all_to_all", "psum", "pmin"),
    needs=[DEVICES],
    full=[("collective", "nesting")],
    slow=True,
)
def test_the_first_name_of_a_tuple_is_the_major_axis(collective, nesting):
    """Over a tuple of names, members are numbered in the tuple's order, whatever the mesh's order is."""
    x = shuffled(2, 3, 2, 12, 3)
    call = CALLS[collective](6)[-1]

    f = lambda x: {names: COLLECTIVES[collective](x, tuple(names), **call) for names in ("ij", "ji")}
    results = NESTED_MAPPERS[nesting](f, 2, 3)(x)

    for names, got in subcases(results.items()):
        assert_same(got, over_names(MODELS[collective], x, names, **call), f"over {names}")


@law(
    stated("https://github.com/jax-ml/jax/commit/0c17ff9c866088155e969799766e54925c1ad0dd"),
    nesting=["mesh", "pmap_vmap", "vmap_vmap", "vmap_pmap"],
    names=[("i", "j"), ("j", "i")],
    needs=[DEVICES],
    full=[("nesting", "names")],
)
def test_ppermute_over_a_tuple_is_right_or_refused(nesting, names):
    """ppermute over two axes numbers members as axis_index does, or refuses what it cannot do."""
    x = shuffled(2, 3, 2)
    perm = [(0, 1), (1, 0)]

    try:
        got = NESTED_MAPPERS[nesting](lambda x: jax.lax.ppermute(x, names, perm), 2, 3)(x)
    except (NotImplementedError, RuntimeError, ValueError) as error:
        assert (nesting, names) != ("mesh", ("i", "j")), f"the mesh's own order was refused: {error}"
    else:
        assert_same(got, over_names(MODELS["ppermute"], x, names, perm=perm), "members 0 and 1 swap")


@law(
    invariant("a shared value means the same as a copy of it for each member"),
    collective=["psum", "pmax"],
    nesting=["vmap_vmap", "pmap_vmap"],
    needs=[DEVICES],
)
def test_reducing_over_a_tuple_counts_a_shared_value_for_each_member(collective, nesting):
    """A reduction over two axes covers both, though its operand varies along one alone."""
    positions = np.indices((2, 3), "int32")

    f = lambda _: [COLLECTIVES[collective](jax.lax.axis_index(name), ("i", "j")) for name in "ij"]
    results = NESTED_MAPPERS[nesting](f, 2, 3)(positions[0])

    for got, x in subcases(zip(results, positions)):
        assert_same(got, over_names(MODELS[collective], x, "ij"), "the total")


@law(
    invariant("an axis of size 1 is an axis like any other"),
    collective=["ppermute", "all_gather", "all_to_all", "psum", "psum_scatter"],
    names=[("i",), ("i", "j")],
    needs=[has.devices(2)],
)
def test_collectives_hold_over_an_axis_of_size_one(collective, names):
    """A collective over an axis with one member, alone or with another axis, matches its model."""
    n = len(names)
    x = shuffled(1, 2, n, 2 * n, n)
    call = CALLS[collective](n)[0]

    f = lambda x: (COLLECTIVES[collective](x, names, **call), jax.lax.axis_index(names))
    got, index = NESTED_MAPPERS["mesh"](f, 1, 2)(x)

    with subcase("collective"):
        assert_same(got, over_names(MODELS[collective], x, names, **call), f"over {names}")
    with subcase("axis_index"):
        assert_same(index, np.int32([[0, n - 1]]), f"index over {names}")


@law(
    invariant("a reduction over no axis has one term"),
    collective=["psum", "pmean", "pmax", "pmin"],
    mapper=["vmap", "shard_map"],
    needs=[has.spare_devices().when(mapper="shard_map")],
)
def test_reductions_over_no_axis_change_nothing(collective, mapper):
    """A reduction over an empty tuple of names gives each member its own value."""
    x = shuffled(min(2, jax.device_count()), 2)

    got = MAPPERS[mapper](lambda x: COLLECTIVES[collective](x, ()), len(x))(x)

    assert_same(got, x, "the result")


@law(
    invariant("no axes make a group of one member, for every collective as for the reductions"),
    collective=["all_gather", "tiled_all_gather", "all_to_all", "ppermute", "tiled_psum_scatter"],
    full=["collective"],
)
def test_moving_over_no_axis_is_moving_within_one_member(collective):
    """Over an empty tuple of names, a collective acts as over an axis of size 1, or refuses in words."""
    x, call = shuffled(1, 1, 2, 1), CALLS[collective](1)[-1]
    f = jax.jit(lambda x: COLLECTIVES[collective](x, (), **call))

    if not isinstance(error_of(f, x[0]), ValueError | NameError):
        # With no axis to stack along, all_gather may add no dimension.
        assert_same(np.ravel(f(x[0])), MODELS[collective](x, **call).ravel(), "the result")


SHADOWING = {
    "vmap": lambda f, n: jax.vmap(f, axis_name="i"),
    "pmap": lambda f, n: jax.pmap(f, axis_name="i"),
    "shard_map": lambda f, n: map_over(f, auto_mesh([n], "i")),
}


@law(
    invariant("a name means the innermost map that binds it, as in any scope"),
    outer=SHADOWING,
    inner=SHADOWING,
    valid=lambda outer, inner: "vmap" in (outer, inner),
    needs=[has.devices(3)],
    full=[("outer", "inner")],
    slow=True,
)
def test_an_inner_map_shadows_the_axis_name_of_an_outer_one(outer, inner):
    """Where nested maps have one axis name, a collective is over the inner map, or the nesting is refused."""
    x = shuffled(2, 3, 2)
    bodies = {
        "psum": (lambda x: jax.lax.psum(x, "i"), np.broadcast_to(x.sum(1, x.dtype, keepdims=True), x.shape)),
        "axis_index": (lambda x: x + jax.lax.axis_index("i"), x + np.arange(3, dtype=x.dtype)[:, None]),
    }

    for body in subcases(bodies):
        f, want = bodies[body]
        nested = SHADOWING[outer](SHADOWING[inner](f, 3), 2)
        if not isinstance(error_of(nested, jax.device_put(x)), ValueError | NameError):
            assert_same(nested(jax.device_put(x)), want, "the result")
