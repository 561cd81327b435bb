"""Typed keys on their way into and out of mappers."""

import jax
import numpy as np
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import assert_no_repeats
from jaxconform.kit.control import control
from jaxconform.kit.keys import assert_keys, make_keys, words
from jaxconform.kit.mappers import member_count, partial_shard_map, shard_map
from jaxconform.kit.meshes import auto_mesh


@law(
    invariant("a mapper only slices its arguments and stacks its results"),
    mapper=["vmap", "pmap"],
    axes=[(0, 0), (1, 0), (0, 2), (2, 1), (-1, -1)],
    impl=["threefry2x32", "rbg"],
    valid=lambda mapper, axes: mapper == "vmap" or -1 not in axes,
    full=[("mapper", "axes")],
    needs=[has.spare_devices().when(mapper="pmap")],
)
def test_mappers_slice_and_stack_keys_along_any_dimension(mapper, axes, impl):
    """in_axes and out_axes count the dimensions of a key array, never that of its words."""
    n = member_count(mapper)
    keys = make_keys(np.insert([2, 4], axes[0] % 3, n).tolist(), impl)
    with control("a misplaced word would show"):
        assert_no_repeats(words(keys))

    got = getattr(jax, mapper)(lambda x: x, in_axes=axes[0], out_axes=axes[1])(keys)

    assert_keys(got, keys.dtype, np.moveaxis(words(keys), axes[0] % 3, axes[1] % 3))


@law(
    invariant("a mapper only slices its arguments and stacks its results"),
    source=["pmap", "sharded", "broadcast", "closed_over"],
    impl=["threefry2x32", "rbg"],
    full=["source"],
    share=0.4,
    needs=[has.spare_devices()],
)
def test_pmap_takes_keys_from_anywhere(source, impl):
    """pmap gives each device the right key, wherever the keys were before."""
    n = member_count("pmap")
    keys = make_keys([n], impl)
    with control("a misplaced word would show"):
        assert_no_repeats(words(keys))

    if source == "pmap":
        got = jax.pmap(lambda k: k[None])(jax.pmap(lambda k: k)(keys))
    elif source == "sharded":
        got = jax.pmap(lambda k: k[None])(jax.device_put(keys, NamedSharding(auto_mesh([n], "i"), P("i"))))
    elif source == "broadcast":
        got = jax.pmap(lambda k, i: k[i][None], in_axes=(None, 0))(keys, np.arange(n))
    else:
        got = jax.pmap(lambda i: keys[i][None])(np.arange(n))

    assert_keys(got, keys.dtype, words(keys)[:, None])


@law(
    stated(
        "https://docs.jax.dev/en/latest/notebooks/shard_map.html",
        "https://docs.jax.dev/en/latest/jep/9263-typed-keys.html",
    ),
    style=["jit", "eager", "partly_manual"],
    spec=[("i",), (None, "i"), ("j", "i"), (("j", "i"),)],
    valid=lambda style, spec: style != "partly_manual" or spec[-1] == "i" and spec[0] != "j",
    needs=[has.devices(4)],
    share=0.4,
    full=["style"],
    slow=True,
)
def test_shard_map_cuts_keys_into_blocks(style, spec):
    """shard_map cuts a key array by its spec, and joins the results, as it does with numbers."""
    keys = make_keys((8, 4), "rbg")
    mesh = auto_mesh([2, 2], "ij", shift=1)
    flip = lambda block: jax.lax.rev(block, (0, 1))
    if style == "partly_manual":
        f = jax.jit(partial_shard_map(flip, mesh, P(*spec), P(*spec), {"i"}))
    elif style == "jit":
        f = jax.jit(shard_map(flip, mesh, P(*spec), P(*spec)))
    else:
        f = shard_map(flip, mesh, P(*spec), P(*spec))
    with control("raw words can be mapped"):
        want = f(words(keys))

    assert_keys(f(keys), keys.dtype, want)


DERIVATIONS = {
    "seed": lambda key, i: jax.random.key(i),
    "fold_in_index": lambda key, i: jax.random.fold_in(jax.random.key(0), i),
    "fold_in": lambda key, i: jax.random.fold_in(key, 1),
    "split": lambda key, i: jax.random.split(key),
    "bits": lambda key, i: jax.random.bits(key),
    "rewrap": lambda key, i: jax.random.wrap_key_data(jax.random.key_data(key), impl="threefry2x32"),
    "clone": lambda key, i: jax.random.clone(key),
    "gamma": lambda key, i: jax.random.gamma(key, 2.0),
}


@law(
    stated("https://docs.jax.dev/en/latest/notebooks/shard_map.html"),
    derivation=DERIVATIONS,
    full=["derivation"],
    needs=[has.devices(2)],
    slow=True,
)
def test_per_device_randomness_is_not_taken_for_replicated(derivation):
    """shard_map knows that what comes from a per-device key differs between devices."""
    mesh = auto_mesh([2], "i")
    keys = make_keys([2])
    lower = lambda f, spec: jax.jit(shard_map(f, mesh, P("i"), spec)).lower(keys)
    with control("a shared key counts as replicated"):
        lower(lambda _: jax.random.bits(jax.random.key(0)), P())

    derive = lambda block: DERIVATIONS[derivation](block[0], jax.lax.axis_index("i"))[None]
    lower(derive, P("i"))
    with np.testing.assert_raises_regex(ValueError, "replicat"):
        lower(derive, P())
