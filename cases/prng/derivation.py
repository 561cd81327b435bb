"""Deriving keys and bits under transformations, held against the model of Threefry."""

import jax
import numpy as np
from jax import lax
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_no_repeats, assert_same
from jaxconform.kit.control import control
from jaxconform.kit.keys import assert_keys, make_keys, words
from jaxconform.kit.mappers import NESTED_MAPPERS, nested_devices, shard_map
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.prng_models import threefry2x32

EXACT_VMAP = stated("https://docs.jax.dev/en/latest/jax.random.html")
PARTITIONABLE = {"jax_threefry_partitionable": True}

# Each takes 2 keys and 3 numbers, and folds every number into every key.
FOLD_TABLES = {
    "keys_outside": lambda keys, data: jax.vmap(jax.vmap(jax.random.fold_in, (None, 0)), (0, None))(
        keys, data
    ),
    "data_outside": lambda keys, data: jax.vmap(jax.vmap(jax.random.fold_in, (0, None)), (None, 0), 1)(
        keys, data
    ),
    "both_then_data": lambda keys, data: jax.vmap(jax.vmap(jax.random.fold_in, (None, 0)), (0, 1))(
        keys, np.stack([data, data], 1)
    ),
    "both_then_keys": lambda keys, data: jax.vmap(jax.vmap(jax.random.fold_in, (0, None)), (1, 0), 1)(
        jax.numpy.stack([keys] * 3, 1), data
    ),
}


@law(EXACT_VMAP, pattern=FOLD_TABLES, slow=True)
def test_fold_in_broadcasts_under_nested_vmaps(pattern):
    """fold_in pairs each key with the right data, whichever of them each vmap maps."""
    keys, data = make_keys([2]), np.uint32([5, 6, 7])
    want = np.stack([threefry2x32(key, [0, data]) for key in words(keys)])
    with control("the model's keys differ"):
        assert_no_repeats(want)

    assert_keys(jax.jit(lambda keys: FOLD_TABLES[pattern](keys, data))(keys), keys.dtype, want)


@law(EXACT_VMAP, step=["split", "bits"], jit=[True, False], config=PARTITIONABLE, share=0.2, slow=True)
def test_each_key_of_a_batch_is_used_alone(step, jit):
    """Under two vmaps, one over a later dimension, each key is split and drawn from as if it were alone."""
    keys = make_keys((2, 3))
    blocks = np.array([[threefry2x32(key, [0, range(2)]) for key in row] for row in words(keys)])
    with control("the model's blocks differ"):
        assert_no_repeats(blocks)

    f = jax.vmap(jax.vmap(lambda key: getattr(jax.random, step)(key, (2,))), 1, 1)
    got = jax.jit(f)(keys) if jit else f(keys)

    if step == "split":
        assert_keys(got, keys.dtype, blocks)
    else:
        assert_same(got, blocks[..., 0] ^ blocks[..., 1], "bits")


@law(
    invariant("fold_in is a function of its key and data alone"),
    nesting=["mesh", "vmap_vmap", "pmap_vmap", "vmap_shard_map"],
    needs=[has.devices(nested_devices)],
    full=["nesting"],
    slow=True,
)
def test_folding_in_axis_index_gives_each_member_its_own_key(nesting):
    """A shared key folded with axis_index gives each member the key for its position."""
    key, index = make_keys([]), np.arange(6).reshape(3, 2).T
    want = threefry2x32(words(key), [0, index])
    with control("the model's keys differ"):
        assert_no_repeats(want)

    f = lambda _: jax.random.fold_in(key, lax.axis_index(("j", "i")))

    assert_keys(NESTED_MAPPERS[nesting](f, 2, 3)(np.zeros((2, 3))), key.dtype, want)


SCOPE = invariant("a transformation does not change what a function computes")
# Each applies a function of one key to a vector of one key.
TRANSFORMATIONS = {
    "jit": lambda f: jax.jit(lambda keys: f(keys[0])[None]),
    "vmap_of_jit": lambda f: jax.jit(jax.vmap(jax.jit(f))),
    "scan": lambda f: jax.jit(lambda keys: lax.map(f, keys)),
    "checkpoint": lambda f: jax.jit(jax.vmap(jax.checkpoint(f))),
    "grad": lambda f: jax.jit(
        lambda keys: jax.grad(lambda x: (x * jax.checkpoint(lambda x: x * f(keys[0]))(x)).sum() / 2)(
            np.ones((1, 4))
        )
    ),
    "pmap": lambda f: jax.pmap(f),
    "shard_map": lambda f: jax.jit(shard_map(jax.vmap(f), auto_mesh([1], "i"), P("i"), P("i"))),
}


def both_streams(key):
    """Four words from the key by each value of the option, cut so that a float holds them."""
    folded = np.bitwise_xor.reduce(threefry2x32(key, [0, range(4)]), 1)
    return {True: folded >> 12, False: threefry2x32(key, [[0, 1], [2, 3]]).T.ravel() >> 12}


@law(SCOPE, transformation=TRANSFORMATIONS, full=["transformation"], slow=True)
def test_a_partitionable_scope_inside_a_transformation_holds(transformation):
    """A threefry_partitionable scope in a transformed function decides the draws made in it."""
    keys, other = make_keys([1]), not jax.config.jax_threefry_partitionable
    with control("the two streams differ"):
        want = both_streams(words(keys)[0])
        assert (want[True] != want[False]).all(), "they agree"

    def draw(key):
        with jax.threefry_partitionable(other):
            return jax.random.bits(key, (4,), "uint32") >> 12

    got = TRANSFORMATIONS[transformation](draw)(keys)
    np.testing.assert_array_equal(got[0], want[other], err_msg="the scope was ignored")


@law(SCOPE, transformation=["jit", "pmap", "shard_map"], share=0.2, slow=True)
def test_a_partitionable_scope_around_a_call_holds(transformation):
    """One transformed function draws from the stream of whichever scope it is called in."""
    keys = make_keys([1])
    with control("the two streams differ"):
        want = both_streams(words(keys)[0])
        assert (want[True] != want[False]).all(), "they agree"

    f = TRANSFORMATIONS[transformation](lambda key: jax.random.bits(key, (4,), "uint32") >> 12)
    for partitionable in [True, False, True, False]:
        with jax.threefry_partitionable(partitionable):
            np.testing.assert_array_equal(f(keys)[0], want[partitionable], err_msg=f"{partitionable=}")
