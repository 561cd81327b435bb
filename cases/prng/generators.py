"""The words that each generator gives, held against NumPy models and Random123's known answers.

JAX documents its Threefry and Philox generators as identical on every platform. One backend can be held to
that only through a fixed model, so a release that changes a stream on purpose needs a new model here.
"""

import re

import jax
import jax.export
import jax.extend.random
import numpy as np

from jaxconform import invariant, law, stated, swept
from jaxconform.kit.arrays import assert_same
from jaxconform.kit.control import control
from jaxconform.kit.keys import assert_keys, key_impls, make_keys, words
from jaxconform.kit.prng_models import (
    BLOCKS,
    DRAWN,
    FOLDED,
    KNOWN_ANSWERS,
    SEEDED,
    block_bits,
    legacy_bits,
    legacy_stream,
    positions,
)
from jaxconform.kit.subcases import subcase, subcases

DOCS = stated("https://docs.jax.dev/en/latest/jax.random.html")
ONE_STREAM = invariant(
    "A key gives one stream on every platform. A release may change it, but not in silence."
)
PARTITIONABLE = {"jax_threefry_partitionable": True}
LEGACY = {"jax_threefry_partitionable": False}


def modelled(table):
    return swept(impl for impl in key_impls() if impl in table)


@law(DOCS, lowering=["native", "cuda"])
def test_threefry_gives_the_known_answers(lowering):
    """Threefry gives Random123's known answers, also in the unrolled form that GPUs are given."""
    keys, counters, want = np.uint32(KNOWN_ANSWERS["threefry2x32"]).swapaxes(0, 1)
    with control("the model gives them too"):
        np.testing.assert_array_equal(
            list(map(BLOCKS["threefry2x32"], keys.tolist(), counters.tolist())), want
        )

    f = jax.jit(jax.vmap(jax.extend.random.threefry_2x32))
    if lowering == "cuda":
        anywhere = [jax.export.DisabledSafetyCheck.platform()]
        f = jax.export.export(f, platforms=["cuda"], disabled_checks=anywhere)(keys, counters).call

    assert_same(f(keys, counters), want, "threefry_2x32")


@law(
    ONE_STREAM,
    impl=modelled(SEEDED),
    x64=[False, True],
    config=lambda x64: {"jax_enable_x64": x64},
    full=[("impl", "x64")],
    valid=lambda impl, x64: x64 or impl == "threefry2x32",
    slow=True,
)
def test_a_key_is_made_from_both_halves_of_its_seed(impl, x64):
    """A new key comes from the high and low words of its seed, and a 32-bit seed has no high word."""
    seeds = np.array(
        [0, 1, -1, 2**31 - 1, -(2**31), *[2**32 + 5, -(2**62)] * x64], "int64" if x64 else "int32"
    )
    want = [SEEDED[impl](int(seed) >> 32 & 0xFFFFFFFF if x64 else 0, int(seed) % 2**32) for seed in seeds]
    with control("the model tells the seeds apart"):
        assert len(np.unique(want, axis=0)) == len(seeds), "it does not"

    keys = jax.jit(jax.vmap(lambda seed: jax.random.key(seed, impl=impl)))(seeds)

    assert_same(words(keys), np.uint32(want), "seeded keys")


@law(
    invariant("a seed is a number, however it is passed"),
    x64=[False, True],
    offset=[0, 3],
    config=lambda x64, offset: {"jax_enable_x64": x64, "jax_random_seed_offset": offset},
    env={"JAX_DEFAULT_PRNG_IMPL": None},
)
def test_a_seed_means_the_same_in_every_form(x64, offset):
    """An integer, plus the seed offset, makes the same key in any form: typed or raw, eager or traced."""
    seed = 2**40 + 7 if x64 else 2**30 + 7
    with control("the seed survives as an array"):
        assert int(jax.device_put(seed)) == seed, "it does not"

    makers = {
        "key": jax.random.key,
        "PRNGKey": jax.random.PRNGKey,
        "jit": jax.jit(lambda s: jax.random.key(s)),
    }
    for name, make in subcases(makers.items()):
        for given in subcases((seed, np.int64(seed)), name=lambda given: type(given).__name__):
            assert_same(words(make(given)), np.uint32(divmod(seed + offset, 2**32)), f"{name}({given!r})")


@law(ONE_STREAM, impl=modelled(FOLDED), config=PARTITIONABLE, slow=True)
def test_split_matches_its_model(impl):
    """Child n of a partitionable split, counted in row-major order, is the hash of the key and n."""
    key = make_keys([], impl)
    shape = (2, 3)
    want = FOLDED[impl](words(key), positions(shape))

    assert_keys(jax.jit(lambda key: jax.random.split(key, shape))(key), key.dtype, want)


@law(ONE_STREAM, impl=modelled(FOLDED), slow=True)
def test_fold_in_matches_its_model(impl):
    """fold_in hashes a key with all 32 bits of its data."""
    key = make_keys([], impl)
    data = np.uint32([0, 1, 2**16, 2**31, 2**32 - 1])
    want = FOLDED[impl](words(key), data)

    assert_keys(jax.jit(jax.vmap(jax.random.fold_in, (None, 0)))(key, data), key.dtype, want)


@law(
    ONE_STREAM,
    impl=modelled(DRAWN),
    config={**PARTITIONABLE, "jax_enable_x64": True},
    slow=True,
)
def test_bits_match_their_model(impl):
    """Element n of a partitionable draw is made from the hash of the key and n."""
    key = make_keys([], impl)
    shape = (2, 2, 3)
    dtypes = ["uint8", "uint16", "uint32"]
    if "2x32" in impl:  # releases differ in how they make 64 bits of four words
        dtypes.append("uint64")
    blocks = DRAWN[impl](words(key), positions(shape))

    results = jax.jit(lambda key: [jax.random.bits(key, shape, dtype) for dtype in dtypes])(key)

    for dtype, got in subcases(zip(dtypes, results), name=lambda pair: pair[0]):
        np.testing.assert_array_equal(got, block_bits(blocks, dtype), err_msg=dtype, strict=True)


@law(
    ONE_STREAM,
    dtype=["uint32", "uint8", "uint16", "uint64"],
    config={**LEGACY, "jax_enable_x64": True},
    slow=True,
)
def test_legacy_bits_match_their_model(dtype):
    """With jax_threefry_partitionable off, draws keep the stream of earlier releases, at odd sizes too."""
    key = make_keys([])
    shape = (3, 3)

    got = jax.jit(lambda key: jax.random.bits(key, shape, dtype))(key)

    np.testing.assert_array_equal(got, legacy_bits(words(key), shape, dtype), err_msg=dtype, strict=True)


@law(ONE_STREAM, impl=["threefry2x32", "rbg"], config=LEGACY)
def test_legacy_split_matches_its_model(impl):
    """With jax_threefry_partitionable off, each pair of a key's words is split as in earlier releases."""
    key = make_keys([], impl)
    want = np.dstack([legacy_stream(half, 12).reshape(2, 3, 2) for half in words(key).reshape(-1, 2)])

    assert_keys(jax.jit(lambda key: jax.random.split(key, (2, 3)))(key), key.dtype, want)


@law(DOCS, impl=["rbg", "unsafe_rbg"], dtype=["uint32", "uint8"], share=0.2)
def test_rbg_draws_come_from_xla(impl, dtype):
    """The rbg kinds draw what XLA's RngBitGenerator gives for the key's words."""
    key = make_keys([], impl)
    with control("XLA has the generator"):
        _, want = jax.lax.rng_bit_generator(words(key), (2, 3), dtype)

    assert_same(jax.jit(lambda key: jax.random.bits(key, (2, 3), dtype))(key), want, "bits")


@law(DOCS, impl=["rbg", "unsafe_rbg"], dim=[0, 1], share=0.2)
def test_rbg_under_vmap_draws_from_the_first_key(impl, dim):
    """Under vmap, the rbg kinds draw the whole batch from the first key."""
    keys = make_keys((3, 2), impl)
    with control("XLA has the generator"):
        _, want = jax.lax.rng_bit_generator(words(keys)[0, 0], (keys.shape[dim], 4), "uint32")

    raw = jax.jit(
        jax.vmap(lambda data: jax.random.bits(jax.random.wrap_key_data(data, impl=impl), (4,), "uint32"), dim)
    )

    assert_same(raw(words(keys)[:, 0] if dim == 0 else words(keys)[0].T), want, "bits")


@law(invariant("keys that are derived differently must not collide"))
def test_unsafe_rbg_keys_depend_on_all_their_inputs():
    """Changing any word of an unsafe_rbg key, or the data folded in, changes every key derived from it."""
    data = words(make_keys([], "unsafe_rbg"))
    parents = np.vstack([data, data ^ np.eye(4, dtype="uint32") << 20])

    split = jax.jit(lambda key: jax.random.split(key, 3))
    fold_in = jax.jit(jax.random.fold_in)
    keys = [jax.random.wrap_key_data(jax.device_put(parent), impl="unsafe_rbg") for parent in parents]
    derived = [words(split(key)) for key in keys] + [
        words(fold_in(k, n)) for k in keys for n in (7, 8, 7 + 2**30)
    ]

    assert len(np.unique(np.vstack([parents, *derived]), axis=0)) == 35, "some keys collide"


@law(DOCS, impl=swept(key_impls()), config=lambda impl: {"jax_default_prng_impl": impl})
def test_raw_keys_follow_the_default_implementation(impl):
    """Raw words are taken for a key of the default implementation, and come back as raw words."""
    key = make_keys([], impl)
    steps = lambda key: (jax.random.split(key), jax.random.fold_in(key, 1), jax.random.key(0))
    with control("typed keys stay typed"):
        assert {each.dtype for each in jax.eval_shape(steps, key)[:2]} == {key.dtype}, "they do not"

    children, folded, new = jax.eval_shape(steps, words(key))

    with subcase("new key"):
        assert new.dtype == key.dtype, f"a new key is {new.dtype}"
    with subcase("wrapping"):
        assert jax.random.wrap_key_data(words(key)).dtype == key.dtype, "words were wrapped as another kind"
    with subcase("shapes"):
        assert (children.shape, folded.shape) == ((2, *words(key).shape), words(key).shape), "wrong shapes"
    with subcase("types"):
        assert children.dtype == folded.dtype == np.uint32, "raw keys came back typed"
    with subcase("program"):
        program = str(jax.make_jaxpr(lambda key: steps(key)[:2])(words(key)))
        assert set(re.findall(r"key<\w+>", program)) == {str(key.dtype)}, "words were used as another kind"


@law(
    stated("https://docs.jax.dev/en/latest/jep/9263-typed-keys.html"),
    step=["bits", "split", "key_data"],
    config={"jax_legacy_prng_key": "error"},
    env={"JAX_DEFAULT_PRNG_IMPL": None},
)
def test_raw_keys_can_be_forbidden(step):
    """With jax_legacy_prng_key set to "error", raw words are refused as a key."""
    with control("a typed key is accepted"):
        jax.eval_shape(lambda key: getattr(jax.random, step)(key), make_keys([]))

    with np.testing.assert_raises_regex(ValueError, "Legacy"):
        jax.eval_shape(lambda key: getattr(jax.random, step)(key), np.uint32([1, 2]))
