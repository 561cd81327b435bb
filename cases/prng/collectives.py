"""Collectives over one named axis, held against NumPy models."""

import jax
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_same, shuffled
from jaxconform.kit.collectives import ARITHMETIC, CALLS, COLLECTIVES, MODELS
from jaxconform.kit.control import control
from jaxconform.kit.mappers import MAPPERS, member_count
from jaxconform.kit.subcases import subcase, subcases

DOCS = stated("https://docs.jax.dev/en/latest/jax.lax.html#parallel-operators")
EXPLICIT = has.api("jax.sharding.AxisType").when(mapper="explicit_shard_map")
# Over one device a collective does nothing.
SEVERAL = has.devices(2).when(mapper=["pmap", "shard_map"])
BROADCAST = has.platform("gpu").when(collective="pbroadcast", mapper=["pmap", "shard_map"])
# These have rules of their own for batching and transposition. The others are built from them.
PRIMITIVE = [
    "ppermute",
    "all_gather",
    "tiled_all_gather",
    "all_to_all",
    "psum",
    "psum_scatter",
    "tiled_psum_scatter",
]


@law(
    DOCS,
    collective=COLLECTIVES,
    mapper=["shard_map", "vmap"],
    full=[("collective", "mapper")],
    needs=[SEVERAL, BROADCAST],
    slow=True,
)
def test_collectives_match_their_models(collective, mapper):
    """Each member gets what the collective's documentation says."""
    n = member_count(mapper)
    x = shuffled(n, n, 2 * n, n)
    calls = CALLS[collective](n)

    results = MAPPERS[mapper](lambda x: [COLLECTIVES[collective](x, "i", **call) for call in calls], n)(x)

    for call, got in subcases(zip(calls, results), name=lambda pair: pair[0]):
        assert_same(got, MODELS[collective](x, **call), call)


@law(
    DOCS,
    collective=[*PRIMITIVE, "pmean", "pmax", "pmin"],
    mapper=["pmap", "unchecked_shard_map", "explicit_shard_map", "eager_shard_map", "eager_vmap"],
    devices=[1, 4],
    needs=[EXPLICIT],
    share=0.5,
    valid=lambda mapper, devices: devices > 1 or mapper == "pmap",
)
def test_every_mapper_runs_collectives_alike(collective, mapper, devices):
    """A collective means the same under pmap, without jit, without checks and on Explicit axes."""
    x = shuffled(devices, devices, 2 * devices, devices)
    call = CALLS[collective](devices)[-1]

    got = MAPPERS[mapper](lambda x: COLLECTIVES[collective](x, "i", **call), devices)(jax.device_put(x))

    assert_same(got, MODELS[collective](x, **call), call)


@law(
    invariant("in_axes says where the members lie, and changes nothing else"),
    collective=[*PRIMITIVE, "pmax"],
    full=["collective"],
    slow=True,
)
def test_collectives_follow_the_mapped_dimension(collective):
    """A collective over a vmapped axis gives the same result whichever dimension is mapped."""
    x = shuffled(3, 3, 6, 3)
    calls = CALLS[collective](3)[-2:]

    f = lambda x: [COLLECTIVES[collective](x, "i", **call) for call in calls]
    moved = {dim: np.moveaxis(x, 0, dim) for dim in (1, 3)}
    results = jax.jit(lambda xs: {dim: jax.vmap(f, dim, axis_name="i")(xs[dim]) for dim in xs})(moved)

    for dim in subcases(moved):
        for call, got in subcases(zip(calls, results[dim]), name=lambda pair: pair[0]):
            assert_same(got, MODELS[collective](x, **call), f"in_axes={dim}, {call}")


@law(
    invariant("vmap(f) is f applied to each slice"),
    collective=PRIMITIVE,
    mapper=["vmap", "shard_map"],
    full=["collective"],
    share=0.7,
    needs=[SEVERAL],
    slow=True,
)
def test_an_unrelated_vmap_passes_through_collectives(collective, mapper):
    """A vmap that a collective does not name may map any dimension of its operand, or none."""
    n = member_count(mapper)
    x = shuffled(2, n, n, 2 * n, n)
    call = CALLS[collective](n)[-1]

    f = lambda x: COLLECTIVES[collective](x, "i", **call)
    want = np.stack([MODELS[collective](each, **call) for each in x], 1)

    for dim in subcases(range(4)):
        got = MAPPERS[mapper](jax.vmap(f, dim), n)(np.moveaxis(x, 0, dim + 1))
        assert_same(got, want, f"in_axes={dim}")
    with subcase("unmapped"):
        unbatched = lambda x: jax.vmap(lambda _: f(x[0]), out_axes=None)(x)
        assert_same(MAPPERS[mapper](unbatched, n)(x.swapaxes(0, 1)), want[:, 0], "in_axes=None")


@law(
    invariant("a shared value means the same as a copy of it for each member"),
    collective=[*PRIMITIVE, "pmean", "pmax"],
    mapper=["vmap", "shard_map"],
    full=[("collective", "mapper")],
    needs=[SEVERAL],
    slow=True,
)
def test_collectives_accept_a_value_that_members_share(collective, mapper):
    """An operand that is not mapped counts once for each member."""
    n = member_count(mapper)
    shared = shuffled(n, 2 * n, n)
    calls = CALLS[collective](n)[-2:]

    f = lambda _: [COLLECTIVES[collective](jax.numpy.asarray(shared), "i", **call) for call in calls]
    results = MAPPERS[mapper](f, n)(np.zeros(n))

    for call, got in subcases(zip(calls, results), name=lambda pair: pair[0]):
        assert_same(got, MODELS[collective](np.stack([shared] * n), **call), call)


FROM_THE_END = {
    "all_gather": dict(axis=-2),
    "tiled_all_gather": dict(axis=-2, tiled=True),
    "all_to_all": dict(split_axis=-1, concat_axis=-3),
    "psum_scatter": dict(scatter_dimension=-1),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/abc5c627dc1ed65ebefdc04702cdb0a8265c7d05"),
    collective=FROM_THE_END,
    mapper=["vmap", "shard_map"],
    needs=[SEVERAL],
)
def test_negative_dimensions_count_from_the_end(collective, mapper):
    """A negative dimension given to a collective counts from the end, as in NumPy."""
    n = member_count(mapper)
    x = shuffled(n, n, 2 * n, n)
    call = FROM_THE_END[collective]

    got = MAPPERS[mapper](lambda x: COLLECTIVES[collective](x, "i", **call), n)(x)

    assert_same(got, MODELS[collective](x, **call), call)


@law(
    invariant("integer arithmetic does not round"),
    collective=[name for name in ARITHMETIC if name not in ("pmean", "tiled_psum_scatter")],
    mapper=["vmap", "shard_map"],
    dtype=["int32", "uint32"],
    share=0.4,
    needs=[SEVERAL],
)
def test_reductions_are_exact_on_integers(collective, mapper, dtype):
    """Integers keep their type and every bit through a reduction, the top bit included."""
    n = member_count(mapper)
    x = (shuffled(n, n, 2 * n, n, dtype="uint32") * 0x9E3779B1).astype(dtype)
    call = CALLS[collective](n)[0]
    with control("the values do not fit in a float"):
        assert (x.astype("float32").astype("int64") != x).any(), "they all fit"

    got = MAPPERS[mapper](lambda x: COLLECTIVES[collective](x, "i", **call), n)(x)

    assert_same(got, MODELS[collective](x, **call), call)


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.lax.psum.html"),
    mapper=["vmap", "shard_map", "pmap"],
    needs=[SEVERAL],
)
def test_psum_counts_booleans_and_constants(mapper):
    """psum counts true values, multiplies a constant by the axis size, and maps over a pytree."""
    n = member_count(mapper)
    flags = np.tri(n, dtype=bool)

    got = MAPPERS[mapper](lambda x: jax.tree.map(jax.numpy.asarray, jax.lax.psum([x, 5], "i")), n)(flags)

    with subcase("booleans"):
        np.testing.assert_array_equal(got[0], [flags.sum(0)] * n, err_msg="booleans were not counted")
    with subcase("constant"):
        np.testing.assert_array_equal(got[1], [5 * n] * n, err_msg="the constant was not multiplied")


MISUSES = {
    "repeated_source": lambda x: jax.lax.ppermute(x, "i", [(0, 0), (0, 1)]),
    "repeated_destination": lambda x: jax.lax.ppermute(x, "i", [(0, 1), (1, 1)]),
    "shuffle_repeats": lambda x: jax.lax.pshuffle(x, "i", [1, 1]),
    "groups_overlap": lambda x: jax.lax.psum(x, "i", axis_index_groups=[[0], [0]]),
    "uneven_all_to_all": lambda x: jax.lax.all_to_all(x, "i", 0, 0, tiled=True),
    "untiled_all_to_all_too_long": lambda x: jax.lax.all_to_all(x, "i", 1, 0),
    "uneven_scatter": lambda x: jax.lax.psum_scatter(x, "i", tiled=True),
    "untiled_scatter_too_long": lambda x: jax.lax.psum_scatter(x, "i", scatter_dimension=1),
    "unbound_name": lambda x: jax.lax.all_gather(x, "k"),
}


@law(
    invariant("a call that has no defined result must not give one"),
    misuse=MISUSES,
    full=["misuse"],
    needs=[has.devices(2)],
)
def test_collectives_refuse_impossible_arguments(misuse):
    """Arguments that break a collective's documented conditions raise before anything is compiled."""
    lower = lambda f: MAPPERS["unchecked_shard_map"](f, 2).lower(np.zeros((2, 3, 4), "float32"))
    with control("a proper call lowers"):
        lower(lambda x: jax.lax.all_to_all(x, "i", 1, 0, tiled=True))

    with np.testing.assert_raises((ValueError, NameError)):
        lower(MISUSES[misuse])
