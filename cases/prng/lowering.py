"""Keys and collectives lowered for a platform that need not be present."""

import re

import jax
import numpy as np

from jaxconform import has, invariant, law, stated, swept
from jaxconform.kit.collectives import CALLS, COLLECTIVES
from jaxconform.kit.control import control
from jaxconform.kit.keys import key_impls, make_keys, words
from jaxconform.kit.mappers import MAPPERS
from jaxconform.kit.subcases import subcase


def lowered(f, x, target):
    """The text of `f` lowered for the target, whose backend is not started."""
    return f.trace(x).lower(lowering_platforms=None if target == "native" else (target,)).as_text()


@law(
    invariant("a collective of keys sends their words, and nothing else"),
    collective=["ppermute", "all_gather", "tiled_all_gather", "all_to_all"],
    impl=["threefry2x32", "rbg"],
    needs=[has.devices(2)],
    stage="lowered",
    share=0.4,
)
def test_key_collectives_lower_like_their_data(collective, impl, target):
    """A collective of typed keys lowers to the same operation, groups and types as one of their words."""
    keys = make_keys((2, 2, 4, 2), impl)
    call = CALLS[collective](2)[0]
    f = MAPPERS["shard_map"](lambda x: COLLECTIVES[collective](x, "i", **call), 2)

    def operations(x):
        return re.findall(r"stablehlo\.(all_\w+|collective_\w+)\W+%\w+(.*)", lowered(f, x, target))

    with control("the operation shows for raw words"):
        want = operations(words(keys))
        assert want, "it does not"

    got = operations(keys)

    assert got == want, f"keys lower to {got}, and words to {want}"


@law(
    stated("https://docs.jax.dev/en/latest/jax.random.html", "https://docs.jax.dev/en/latest/changelog.html"),
    impl=swept(key_impls()),
    stage="lowered",
)
def test_every_generator_lowers_to_portable_operations(impl, target):
    """Per-device draws lower without a custom kernel, and use XLA's generator for the rbg kinds alone."""
    keys = make_keys([1], impl)
    calls = lambda text: set(re.findall(r"custom_call @(\w+)", text))
    with control("the mapper lowers"):
        expected = calls(lowered(MAPPERS["shard_map"](jax.random.key_data, 1), keys, target))

    draw = lambda key: jax.random.bits(jax.random.fold_in(key, jax.lax.axis_index("i")), (4,), np.uint32)
    text = lowered(MAPPERS["shard_map"](draw, 1), keys, target)

    with subcase("custom calls"):
        assert calls(text) <= expected | {"Sharding"}, f"it calls {calls(text) - expected}"
    with subcase("generator"):
        assert ("rng_bit_generator" in text) == ("rbg" in impl), "it uses the wrong generator"


@law(
    invariant("A lowering must mean what its operation means."),
    source=[0, 2],
    needs=[has.devices(3), has.platform("gpu")],
    stage="lowered",
)
def test_pbroadcast_lowers_with_its_source_first(source, target):
    """XLA broadcasts from the first member of a group, so that is where the source must stand."""

    def groups(f):
        return re.findall(
            r"dense<\[\[(.*?)\]\]>", lowered(MAPPERS["unchecked_shard_map"](f, 3), make_keys([3]), target)
        )

    with control("groups show in the program"):
        gather = lambda x: jax.lax.all_gather(x[None], "i", axis_index_groups=[[1, 2, 0]], tiled=True)
        assert groups(gather) == ["1, 2, 0"], "they do not"

    (group,) = groups(lambda x: jax.lax.pbroadcast(x, "i", source))

    assert int(group[0]) == source and sorted(group.split(", ")) == ["0", "1", "2"], f"the group is {group}"
