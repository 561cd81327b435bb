"""Keys that are copied, or passed through one function again and again."""

import copy
import pickle

import jax
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_no_repeats
from jaxconform.kit.control import control
from jaxconform.kit.keys import assert_keys, make_keys, words
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.subcases import subcase

COPIES = {
    "method": lambda keys: keys.copy(),
    "copy": lambda keys: copy.copy(keys),
    "deepcopy": lambda keys: copy.deepcopy(keys),
    "pickle": lambda keys: pickle.loads(pickle.dumps(keys)),
    "clone": lambda keys: jax.random.clone(keys),
    "device_get": lambda keys: jax.device_get(keys),
    "other_device": lambda keys: jax.device_put(keys, jax.devices()[-1]),
    "iteration": lambda keys: jax.numpy.stack(list(keys)),
    "donation": lambda keys: jax.jit(lambda k: k, donate_argnums=0)(keys.copy()),
}


@law(
    invariant("A copy equals its original."),
    way=COPIES,
    impl=["threefry2x32", "rbg", "unsafe_rbg"],
    full=[("way", "impl")],
    needs=[has.spare_devices().when(way="other_device")],
)
def test_copies_of_keys_are_the_same_keys(way, impl):
    """A copy of a key array has the same words and the same implementation."""
    keys = make_keys((2, 3), impl)
    with control("a misplaced word would show"):
        assert_no_repeats(words(keys))

    assert_keys(COPIES[way](keys), keys.dtype, words(keys))


@law(
    stated("https://github.com/jax-ml/jax/commit/d1e49f9c89369f0a3190081a8834d3cceb21be5e"),
    way=["method", "copy", "deepcopy", "clone"],
)
def test_keys_outlive_their_copies(way):
    """Deleting a copy or a clone of keys leaves the original usable."""
    keys = make_keys([2])
    want = words(keys).copy()

    COPIES[way](keys).delete()

    assert not keys.is_deleted(), "the original was deleted too"
    assert_keys(keys, keys.dtype, want)


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.device_put.html"),
    devices=[1, 2],
    needs=[has.api("jax.device_put(may_alias)")],
)
def test_a_forced_copy_of_keys_has_its_own_buffer(devices):
    """Keys that are put in place again with `may_alias=False` share no buffer with their source."""
    split = jax.sharding.NamedSharding(auto_mesh([devices], "i"), jax.sharding.PartitionSpec("i"))
    keys = jax.device_put(make_keys([2]), split)
    pointer = lambda x: x.addressable_data(0).unsafe_buffer_pointer()
    with control("key_data shows the keys' own buffer"):
        data = jax.random.key_data(keys)
        assert pointer(jax.random.key_data(keys)) == pointer(data), "it makes a copy"

    copied = jax.device_put(keys, split, may_alias=False)

    assert pointer(jax.random.key_data(copied)) != pointer(data), "the copy shares a buffer with its source"


@law(
    invariant("the result of a call cannot depend on earlier calls"),
    mapper=["jit", "pmap"],
)
def test_one_function_serves_every_kind_of_key(mapper):
    """A function called with one kind of key after another returns each kind, also on repeated calls."""
    f = getattr(jax, mapper)(lambda k: k[::-1])
    with control("two kinds have words of one shape"):
        assert words(make_keys([], "rbg")).shape == words(make_keys([], "unsafe_rbg")).shape, "they differ"

    for impl in ["rbg", "unsafe_rbg", "threefry2x32"] * 2:
        keys = make_keys((1, 3), impl)
        assert_keys(f(keys), keys.dtype, words(keys) if mapper == "jit" else words(keys)[:, ::-1])


@law(invariant("A key array is an array, and ends as one does."), end=["delete", "donation"], devices=[1, 2])
def test_keys_end_like_other_arrays(end, devices):
    """Keys that are deleted or donated say so and cannot be read, and their copy lives on."""
    split = jax.sharding.NamedSharding(auto_mesh([devices], "i"), jax.sharding.PartitionSpec("i"))
    keys = jax.device_put(make_keys([2]), split)
    with control("the keys are alive, and have a copy"):
        copied = keys.copy()
        assert not keys.is_deleted(), "they are deleted"

    if end == "delete":
        keys.delete()
    else:
        jax.jit(lambda k: k[::-1], donate_argnums=0)(keys)

    with subcase("deleted"):
        assert keys.is_deleted(), "the keys are still there"
    with subcase("unreadable"):
        np.testing.assert_raises(RuntimeError, words, keys)
    with subcase("copy"):
        assert_keys(copied, keys.dtype, words(make_keys([2])))
