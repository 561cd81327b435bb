"""Typed keys in collectives."""

import jax
import numpy as np

from jaxconform import has, invariant, law, stated, swept
from jaxconform.kit.arrays import assert_no_repeats
from jaxconform.kit.collectives import ARITHMETIC, CALLS, COLLECTIVES, MODELS, MOVING, in_groups
from jaxconform.kit.control import control
from jaxconform.kit.keys import assert_keys, key_impls, make_keys, words
from jaxconform.kit.mappers import MAPPERS, NESTED_MAPPERS, member_count
from jaxconform.kit.subcases import subcase, subcases

LIKE_NUMBERS = invariant("An operation that only moves elements treats a key as it treats a number.")
FOUNDING = stated("https://github.com/jax-ml/jax/issues/23647")
TYPED_KEYS = stated("https://docs.jax.dev/en/latest/jep/9263-typed-keys.html")
EXPLICIT = has.api("jax.sharding.AxisType").when(mapper="explicit_shard_map")
# Over one device a collective moves nothing.
SEVERAL = has.devices(lambda mapper: 1 if mapper.endswith("vmap") else 2)
# The report is about all_gather. The design note says that keys are arrays like any other.
LIKE_ARRAYS = stated(*FOUNDING.sources, *TYPED_KEYS.sources)


@law(
    LIKE_NUMBERS,
    mapper=["pmap", "shard_map", "vmap"],
    impl=swept(key_impls()),
    devices=[1, 2, 4],
    tiled=[False, True],
    full=[("mapper", "tiled")],
)
def test_all_gather_moves_keys_like_their_data(mapper, impl, devices, tiled):
    """Gathering typed keys gives the same words as gathering their raw data."""
    keys = make_keys((devices, 2), impl)
    gather = MAPPERS[mapper](lambda x: jax.lax.all_gather(x, "i", tiled=tiled), devices)

    with control("raw words can be gathered"):
        want = gather(jax.random.key_data(keys))

    assert_keys(gather(keys), keys.dtype, want)


@law(
    LIKE_NUMBERS,
    collective=MOVING,
    mapper=["shard_map", "vmap"],
    needs=[SEVERAL, has.platform("gpu").when(collective="pbroadcast", mapper="shard_map")],
    full=[("collective", "mapper")],
    slow=True,
)
def test_collectives_move_keys_as_modelled(collective, mapper):
    """A collective that only moves data moves each key whole, and keeps its type."""
    n = member_count(mapper)
    keys = make_keys((n, n, 2 * n, n), "rbg")
    calls = CALLS[collective](n)[::2]
    with control("a misplaced word would show"):
        assert_no_repeats(words(keys))

    results = MAPPERS[mapper](lambda x: [COLLECTIVES[collective](x, "i", **call) for call in calls], n)(keys)

    for call, got in subcases(zip(calls, results), name=lambda pair: pair[0]):
        assert_keys(got, keys.dtype, MODELS[collective](words(keys), **call))


@law(
    LIKE_NUMBERS,
    collective=["ppermute", "tiled_all_gather", "all_to_all"],
    mapper=["pmap", "unchecked_shard_map", "explicit_shard_map", "eager_shard_map", "eager_vmap"],
    impl=swept(key_impls()),
    needs=[EXPLICIT, has.spare_devices()],
    full=["mapper"],
    share=0.6,
    slow=True,
)
def test_every_mapper_moves_every_kind_of_key(collective, mapper, impl):
    """Keys of each implementation pass through collectives under each mapper."""
    n = member_count(mapper)
    keys = make_keys((n, n, 2 * n, n), impl)
    call = CALLS[collective](n)[-1]
    with control("a misplaced word would show"):
        assert np.unique(words(keys)).size == words(keys).size, "some words repeat"

    got = MAPPERS[mapper](lambda x: COLLECTIVES[collective](x, "i", **call), n)(keys)
    assert_keys(got, keys.dtype, MODELS[collective](words(keys), **call))


@law(
    LIKE_NUMBERS,
    collective=["ppermute", "tiled_all_gather", "all_to_all"],
    names=[("j",), ("i", "j"), ("j", "i")],
    valid=lambda collective, names: (collective, names) != ("ppermute", ("j", "i")),
    needs=[has.devices(6)],
    share=0.3,
)
def test_keys_move_over_a_two_dimensional_mesh(collective, names):
    """Keys move over one axis of a 2-D mesh, or over both, as their words do."""
    keys = make_keys((2, 3, 2, 6, 2))
    call = CALLS[collective](3 if names == ("j",) else 6)[-1]
    move = NESTED_MAPPERS["mesh"](lambda x: COLLECTIVES[collective](x, names, **call), 2, 3)
    with control("raw words can be moved"):
        want = move(words(keys))

    assert_keys(move(keys), keys.dtype, want)


@law(LIKE_NUMBERS, collective=["tiled_all_gather", "all_to_all"], needs=[has.devices(4)])
def test_keys_move_within_groups(collective):
    """With axis_index_groups, keys move within each group as their words do."""
    keys = make_keys((4, 2, 4, 2))
    call = CALLS[collective](2)[-1]
    groups = [[3, 0], [1, 2]]
    with control("a misplaced word would show"):
        assert_no_repeats(words(keys))

    got = MAPPERS["pmap"](lambda x: COLLECTIVES[collective](x, "i", axis_index_groups=groups, **call), 4)(
        keys
    )

    assert_keys(got, keys.dtype, in_groups(MODELS[collective], words(keys), groups, **call))


@law(
    stated("https://docs.jax.dev/en/latest/jax.lax.html#parallel-operators", *TYPED_KEYS.sources),
    collective=["ppermute", "tiled_all_gather", "all_to_all"],
    mapper=["shard_map", "vmap", "pmap"],
    share=0.3,
    needs=[SEVERAL],
)
def test_collectives_map_over_pytrees_of_keys(collective, mapper):
    """Each leaf of a pytree that mixes typed keys and raw words is moved as it would be alone."""
    n = member_count(mapper)
    keys = make_keys((n, n, 2 * n, n), "rbg")
    call = CALLS[collective](n)[-1]
    with control("a misplaced word would show"):
        assert_no_repeats(words(keys))

    f = lambda x: COLLECTIVES[collective]({"raw": ~jax.random.key_data(x), "typed": x}, "i", **call)
    got = MAPPERS[mapper](f, n)(keys)

    with subcase("typed"):
        assert_keys(got["typed"], keys.dtype, MODELS[collective](words(keys), **call))
    with subcase("raw"):
        np.testing.assert_array_equal(
            got["raw"], MODELS[collective](~words(keys), **call), err_msg="raw leaf"
        )


@law(
    TYPED_KEYS,
    collective=[name for name in ARITHMETIC if name != "tiled_psum_scatter"],
    mapper=["shard_map", "unchecked_shard_map", "vmap"],
    full=[("collective", "mapper")],
    needs=[has.spare_devices().when(mapper=["shard_map", "unchecked_shard_map"])],
)
def test_arithmetic_collectives_refuse_keys(collective, mapper):
    """Adding or ordering typed keys raises a TypeError or ValueError that names their type."""
    n = member_count(mapper)
    keys = make_keys((n, n))
    lower = lambda mapper, x: MAPPERS[mapper](lambda x: COLLECTIVES[collective](x, "i"), n).lower(x)
    with control("numbers of the same shape are accepted"):
        lower("unchecked_shard_map" if "shard_map" in mapper else mapper, np.zeros((n, n), "float32"))

    with np.testing.assert_raises_regex((TypeError, ValueError), "key<fry>|prng_key"):
        lower(mapper, keys)
