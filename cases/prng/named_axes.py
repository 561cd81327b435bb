"""Collectives where there are several axes: 2-D meshes, nested mappers, tuples of names and groups."""

import jax
import numpy as np
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_no_repeats, assert_same, shuffled
from jaxconform.kit.collectives import CALLS, COLLECTIVES, MODELS, over_names
from jaxconform.kit.control import control
from jaxconform.kit.mappers import (
    NESTED_MAPPERS,
    map_over,
    nested_devices,
    partial_shard_map,
    shard_map,
)
from jaxconform.kit.meshes import auto_mesh

DOCS = stated("https://docs.jax.dev/en/latest/jax.lax.html#parallel-operators")
ONE_NUMBERING = invariant("axis_index and the collectives must agree on which member is which")
INVARYING = has.feature(
    "all_gather cannot gather to invarying", lambda: "invarying" in jax.lax.all_gather.__doc__
)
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
    x, calls = shuffled(2, 3, 6, 6, 6), {"i": CALLS[collective](2)[-1], "j": CALLS[collective](3)[-1]}
    with control("a misplaced value would show"):
        assert_no_repeats(x)

    f = lambda x: {name: COLLECTIVES[collective](x, name, **call) for name, call in calls.items()}
    results = NESTED_MAPPERS[nesting](f, 2, 3)(x)

    for name, call in calls.items():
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
    x, call = shuffled(2, 3, 2), CALLS[collective](2 if name == "i" else 3)[0]
    with control("a misplaced value would show"):
        assert_no_repeats(x)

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
    x, call = shuffled(2, 3, 2, 12, 3), CALLS[collective](6)[-1]
    with control("a misplaced value would show"):
        assert_no_repeats(x)

    f = lambda x: {names: COLLECTIVES[collective](x, tuple(names), **call) for names in ("ij", "ji")}
    results = NESTED_MAPPERS[nesting](f, 2, 3)(x)

    for names, got in results.items():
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
    x, perm = shuffled(2, 3, 2), [(0, 1), (1, 0)]
    with control("a misplaced value would show"):
        assert_no_repeats(x)

    try:
        got = NESTED_MAPPERS[nesting](lambda x: jax.lax.ppermute(x, names, perm), 2, 3)(x)
    except (NotImplementedError, RuntimeError, ValueError) as error:
        assert (nesting, names) != ("mesh", ("i", "j")), f"the mesh's own order was refused: {error}"
    else:
        assert_same(got, over_names(MODELS["ppermute"], x, names, perm=perm), "members 0 and 1 swap")


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.lax.axis_index.html"),
    nesting=NESTED_MAPPERS,
    needs=[DEVICES],
    full=["nesting"],
    slow=True,
)
def test_axis_index_numbers_members_by_position(nesting):
    """axis_index is a member's position along an axis, and its row-major position along a tuple of axes."""
    i, j = np.indices((2, 3), "int32")
    want = {("i",): i, ("j",): j, ("i", "j"): 3 * i + j, ("j", "i"): 2 * j + i}
    with control("the two orders differ"):
        assert (want["i", "j"] != want["j", "i"]).any(), "they agree"

    f = lambda x: jax.numpy.array([(x + jax.lax.axis_index(n), x + jax.lax.psum(1, n)) for n in want])
    results = NESTED_MAPPERS[nesting](f, 2, 3)(0 * i)

    for names, (index, size) in zip(want, np.transpose(results, (2, 3, 0, 1))):
        assert_same(index, want[names], f"index over {names}")
        assert_same(size, 0 * i + want[names].max() + 1, f"size over {names}")


@law(ONE_NUMBERING, names=[("a",), ("b",), ("c", "a"), ("b", "c"), ("c", "a", "b")], needs=[has.devices(8)])
def test_gathering_axis_index_counts_up(names):
    """On a 3-D mesh of shuffled devices, gathering axis_index over any names gives 0, 1, 2 and so on."""
    mesh, size = auto_mesh([2, 2, 2], "abc", shift=3), 2 ** len(names)
    with control("mesh positions are not device ids"):
        assert list(mesh.devices.flat) != jax.devices()[:8], "they are"

    f = lambda x: jax.lax.all_gather(x + jax.lax.axis_index(names), names)
    got = jax.jit(map_over(f, mesh))(np.zeros((2, 2, 2), "int32"))

    np.testing.assert_array_equal(got, np.broadcast_to(range(size), got.shape), err_msg="out of order")


@law(
    ONE_NUMBERING,
    manual=["i", "j"],
    needs=[has.devices(6), has.api("jax.shard_map")],
)
def test_axis_index_holds_in_a_partly_manual_map(manual):
    """axis_index is the position along a manual axis while the other axis stays automatic."""
    mesh = auto_mesh([2, 3], "ij", shift=1)
    run = lambda f: jax.jit(partial_shard_map(f, mesh, P(manual), P(manual), {manual}))
    x = np.zeros(mesh.shape[manual], "int32")
    with control("the partly manual map can be traced"):
        jax.eval_shape(run(lambda x: x), x)

    got = run(lambda x: x + jax.lax.axis_index(manual))(x)

    np.testing.assert_array_equal(got, range(len(x)), err_msg="wrong positions")


@law(
    ONE_NUMBERING,
    manual=["i", "j"],
    check=[True, False],
    needs=[has.devices(6), has.api("jax.set_mesh")],
    slow=True,
)
def test_axis_index_holds_in_an_eager_partly_manual_map(manual, check):
    """Without jit, checked or not, a map over one axis of two has one result for each of its positions."""
    mesh = auto_mesh([2, 3], "ij", shift=1)
    with control("the axes differ in size"):
        assert mesh.shape["i"] != mesh.shape["j"], "they do not"
    specs = dict(in_specs=(), out_specs=P(manual), axis_names={manual}, check_vma=check)

    got = jax.shard_map(lambda: jax.lax.axis_index(manual)[None], mesh=mesh, **specs)()

    np.testing.assert_array_equal(got, range(mesh.shape[manual]), err_msg="wrong positions")


@law(
    invariant("a shared value means the same as a copy of it for each member"),
    collective=["psum", "pmax"],
    nesting=["vmap_vmap", "pmap_vmap"],
    needs=[DEVICES],
)
def test_reducing_over_a_tuple_counts_a_shared_value_for_each_member(collective, nesting):
    """A reduction over two axes covers both, though its operand varies along one alone."""
    positions = np.indices((2, 3), "int32")
    with control("each position varies along one axis alone"):
        assert np.ptp(positions[0], 1).max() == np.ptp(positions[1], 0).max() == 0, "it varies along both"

    f = lambda _: [COLLECTIVES[collective](jax.lax.axis_index(name), ("i", "j")) for name in "ij"]
    results = NESTED_MAPPERS[nesting](f, 2, 3)(positions[0])

    for got, x in zip(results, positions):
        assert_same(got, over_names(MODELS[collective], x, "ij"), "the total")


@law(
    stated(
        "https://docs.jax.dev/en/latest/notebooks/shard_map.html",
        "https://github.com/jax-ml/jax/commit/c99d000af0371cadefaeadebdd4983d5b4a26009",
    ),
    tiled=[False, True],
    needs=[has.devices(4), INVARYING],
)
def test_an_invarying_all_gather_gives_one_shared_result(tiled):
    """all_gather(to="invarying") gives a result that counts as replicated, and sends each gradient home."""
    x, mesh = shuffled(4, 3), auto_mesh([2, 2], "ij", shift=1)
    want = MODELS["all_gather"](x[:, None], 1, tiled)[0]
    with control("a misplaced value would show"):
        assert_no_repeats(want)

    gather = lambda x: jax.lax.all_gather(x, ("j", "i"), axis=1, tiled=tiled, to="invarying")
    f = shard_map(gather, mesh, P(("j", "i")), P())
    got, (back,) = jax.jit(lambda x: (f(x), jax.vjp(f, x)[1](want)))(x)

    assert_same(got, want, "the result")
    assert_same(back, x, "the gradient")
