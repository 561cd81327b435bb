"""Deriving keys and bits under transformations."""

import itertools

import jax
import numpy as np
from jax import lax

from jaxconform import has, invariant, law, stated, swept
from jaxconform.kit.arrays import assert_same
from jaxconform.kit.control import control
from jaxconform.kit.keys import assert_keys, key_impls, make_keys, words
from jaxconform.kit.mappers import NESTED_MAPPERS, nested_devices
from jaxconform.kit.prng_models import threefry2x32
from jaxconform.kit.subcases import subcase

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
    keys = make_keys([2])
    data = np.uint32([5, 6, 7])
    want = np.stack([threefry2x32(key, [0, data]) for key in words(keys)])

    assert_keys(jax.jit(lambda keys: FOLD_TABLES[pattern](keys, data))(keys), keys.dtype, want)


@law(
    EXACT_VMAP,
    step=["split", "bits"],
    jit=[True, False],
    config=PARTITIONABLE,
    share=0.2,
    slow=True,
    env={"JAX_ENABLE_X64": None},
)
def test_each_key_of_a_batch_is_used_alone(step, jit):
    """Under two vmaps, one over a later dimension, each key is split and drawn from as if it were alone."""
    keys = make_keys((2, 3))
    blocks = np.array([[threefry2x32(key, [0, range(2)]) for key in row] for row in words(keys)])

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
    key = make_keys([])
    index = np.arange(6).reshape(3, 2).T
    want = threefry2x32(words(key), [0, index])

    f = lambda _: jax.random.fold_in(key, lax.axis_index(("j", "i")))

    assert_keys(NESTED_MAPPERS[nesting](f, 2, 3)(np.zeros((2, 3))), key.dtype, want)


@law(invariant("keys that are derived differently must not collide"), impl=swept(key_impls()), slow=True)
def test_each_path_of_folds_leads_to_a_key_of_its_own(impl):
    """Folding in other numbers, or the same in another order or more often, gives another key."""
    fold_in, keys = jax.jit(jax.random.fold_in), {(): make_keys([], impl)}
    for path in [path for length in (1, 2, 3) for path in itertools.product(range(3), repeat=length)]:
        keys[path] = fold_in(keys[path[:-1]], path[-1])

    distinct = np.unique([words(key) for key in keys.values()], axis=0)

    assert len(distinct) == len(keys), f"{len(keys)} paths lead to only {len(distinct)} keys"


@law(invariant("an empty array has a shape like any other"), impl=swept(key_impls()))
def test_nothing_can_be_drawn(impl):
    """Splitting into no keys, drawing no bits and mapping over no keys give empty results."""

    def steps(key, n):
        return [
            jax.random.split(key, n),
            jax.random.bits(key, (2, n)),
            jax.vmap(lambda k: jax.random.fold_in(k, 1))(jax.numpy.broadcast_to(key, (n,))),
        ]

    with control("the steps can be traced for one element"):
        jax.eval_shape(lambda key: steps(key, 1), make_keys([], impl))

    children, bits, folded = jax.jit(lambda key: steps(key, 0))(make_keys([], impl))
    with subcase("split"):
        assert children.shape == (0,), f"no children have the shape {children.shape}"
    with subcase("bits"):
        assert bits.shape == (2, 0), f"no bits have the shape {bits.shape}"
    with subcase("fold_in"):
        assert folded.shape == (0,), f"no folded keys have the shape {folded.shape}"
