"""Arrays in host and device memory."""

import jax
import numpy as np
from jax.sharding import SingleDeviceSharding

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.placement import holdings
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcase

OFFLOADING = stated("https://docs.jax.dev/en/latest/notebooks/host-offloading.html")
HOST = has.memory_kind("pinned_host")
KINDS_ON = has.feature(
    "memory kinds are switched off", lambda: jax.config.values.get("jax_enable_memories", True)
)
PLACES = {
    "single": lambda kind: SingleDeviceSharding(jax.devices()[0], memory_kind=kind),
    "last_device": lambda kind: SingleDeviceSharding(jax.devices()[-1], memory_kind=kind),
    "one_device_mesh": lambda kind: on(auto_mesh([1], "a"), "a", memory_kind=kind),
    "replicated": lambda kind: on(auto_mesh([2], "a"), memory_kind=kind),
    "split": lambda kind: on(auto_mesh([2], "a"), "a", memory_kind=kind),
    "reversed": lambda kind: on(auto_mesh([2], "a", 1), "a", memory_kind=kind),
}
SEVERAL = {"replicated", "split", "reversed"}
# The last device must be one that no other place uses.
DEVICES = has.devices(
    lambda source, target: 1 + bool({source, target} & SEVERAL) + ("last_device" in (source, target))
)


def memories(x):
    """The kinds of memory that an array and its shards name."""
    return {x.sharding.memory_kind, *(shard.data.sharding.memory_kind for shard in x.addressable_shards)}


@law(
    OFFLOADING,
    source=list(PLACES),
    target=list(PLACES),
    kinds=[("device", "pinned_host"), ("pinned_host", "device"), ("pinned_host", "pinned_host")],
    needs=[DEVICES, HOST, has.api("jax.typeof")],
    full=[("source", "target", "kinds")],
    slow=True,
)
def test_device_put_moves_between_memories(source, target, kinds):
    """An array, its shards and its type are in the memory asked for, wherever it came from."""
    x = numbered(2, 2)
    s = PLACES[target](kinds[1])
    with control("the source is in its memory"):
        given = jax.device_put(x, PLACES[source](kinds[0]))
        assert memories(given) == {kinds[0]}, "it is not"

    y = jax.device_put(given, s)

    with subcase("sharding"):
        assert y.sharding == s, f"the sharding is {y.sharding}, not {s}"
    with subcase("memory"):
        assert memories(y) == {kinds[1]}, f"asked for {kinds[1]}, the array and its shards say {memories(y)}"
    with subcase("values"):
        assert holdings(y) == holdings(jax.device_put(x, s)), "the result has misplaced values"
    with subcase("type"):
        assert jax.typeof(y) == jax.typeof(jax.device_put(x, s)), f"the type is {jax.typeof(y)}"


ARRIVALS = {
    "nowhere": lambda x: jax.device_put(x),
    "same_device": lambda x: jax.device_put(x, jax.devices()[0]),
    "other_device": lambda x: jax.device_put(x, jax.devices()[1]),
    "default_kind": lambda x: jax.device_put(x, SingleDeviceSharding(jax.devices()[1])),
    "from_shards": lambda x: jax.make_array_from_single_device_arrays(x.shape, x.sharding, [x]),
    "from_callback": lambda x: jax.make_array_from_callback(x.shape, x.sharding, lambda _: numbered(2)),
    "from_device_callback": lambda x: jax.make_array_from_callback(
        x.shape, x.sharding, lambda _: jax.device_put(numbered(2), jax.devices()[0])
    ),
    "shard": lambda x: x.addressable_data(0),
}


@law(
    invariant("An array is in one memory, so its sharding, its shards and its type must name the same."),
    arrival=list(ARRIVALS),
    kind=["device", "pinned_host"],
    needs=[
        has.devices(lambda arrival: 2 if arrival in ("other_device", "default_kind") else 1),
        HOST,
        has.api("jax.memory.Space"),
    ],
    full=[("arrival", "kind")],
)
def test_an_array_names_one_memory(arrival, kind):
    """However an array came about, its sharding, its shards and its type agree on its memory."""
    with control("the source is in its memory"):
        given = jax.device_put(numbered(2), SingleDeviceSharding(jax.devices()[0], memory_kind=kind))
        assert memories(given) == {kind}, "it is not"

    y = ARRIVALS[arrival](given)

    space = jax.typeof(y).memory_space.name
    want = y.sharding.memory_kind
    with subcase("shards"):
        assert memories(y) == {want}, f"the array and its shards say {memories(y)}"
    with subcase("type"):
        assert (space == "Device") == (want == "device"), f"the sharding says {want}, the type {space}"
    with subcase("asked"):
        assert want == kind or not arrival.startswith("from"), f"asked for {kind}, got {want}"


@law(
    stated("https://github.com/jax-ml/jax/commit/4fb8cdb019bbd2d0761acfeb89b4debd34996696"),
    place=["single", "one_device_mesh", "split"],
    needs=[has.devices(2).when(place=["split"]), KINDS_ON],
)
def test_no_memory_kind_means_the_default_one(place):
    """A sharding with no memory kind equals one with the default kind, and an unknown kind is refused."""
    default = jax.devices()[0].default_memory().kind

    plain = PLACES[place](None)
    named = PLACES[place](default)

    with subcase("=="):
        assert plain == named and hash(plain) == hash(named), f"{plain} is not {named}"
    with subcase("equivalence"):
        assert plain.is_equivalent_to(named, 1), f"{plain} is not equivalent to {named}"
    with subcase("unknown kind"), np.testing.assert_raises(ValueError):
        PLACES[place]("no_such_memory")


@law(
    stated(
        "https://docs.jax.dev/en/latest/_autosummary/jax.jit.html",
        "https://github.com/jax-ml/jax/commit/4fb8cdb019bbd2d0761acfeb89b4debd34996696",
    ),
    place=["single", "one_device_mesh", "split"],
    first=["device", "pinned_host"],
    needs=[has.devices(2).when(place=["split"]), HOST, KINDS_ON],
)
def test_in_shardings_refuse_another_memory(place, first):
    """An argument in another memory than `in_shardings` names is refused."""
    x = numbered(2, 2)
    other = "pinned_host" if first == "device" else "device"
    f = jax.jit(lambda x: x, in_shardings=PLACES[place](first))

    with control("an argument in that memory is accepted"):
        f.lower(jax.device_put(x, PLACES[place](first)))
    with np.testing.assert_raises(ValueError):
        f.lower(jax.device_put(x, PLACES[place](other)))


@law(
    OFFLOADING,
    place=["single", "one_device_mesh", "split"],
    source=["device", "pinned_host"],
    needs=[has.devices(2).when(place=["split"]), HOST, KINDS_ON],
    slow=True,
)
def test_outputs_are_in_the_memory_of_their_out_shardings(place, source):
    """One function, asked for each memory in turn, returns its result there."""
    x = numbered(2, 2)
    f = lambda x: x
    with control("the source is in its memory"):
        given = jax.device_put(x, PLACES[place](source))
        assert memories(given) == {source}, "it is not"

    for kind in ("device", "pinned_host", "device"):
        y = jax.jit(f, out_shardings=PLACES[place](kind))(given)
        with subcase(f"{kind} memory"):
            assert memories(y) == {kind}, f"asked for {kind}, the array and its shards say {memories(y)}"
        with subcase(f"{kind} values"):
            np.testing.assert_array_equal(y, x)


# `an_array_names_one_memory` is the law that would see this go.
TYPES_SHOW_MEMORY = has.feature(
    "the type of an array does not show its memory",
    lambda: jax.typeof(jax.device_put(1.0, PLACES["single"]("pinned_host"))).memory_space.name == "Host",
)


@law(
    stated("https://github.com/jax-ml/jax/commit/19e90ae085d3c4c22db071976243d99fbf58b6b7"),
    source=["device", "pinned_host"],
    target=["sharding", "space"],
    result=["value", "cotangent"],
    needs=[HOST, has.api("jax.memory.Space"), TYPES_SHOW_MEMORY.when(source="pinned_host")],
)
def test_traced_transfers_change_the_memory_in_the_type(source, target, result):
    """Under tracing, a moved value is typed in its new memory, and its cotangent in the old one."""
    spaces = [jax.memory.Space.Device, jax.memory.Space.Host][:: 1 if source == "device" else -1]
    with control("the source is typed in its memory"):
        given = jax.device_put(numbered(2), PLACES["single"](source))
        assert jax.typeof(given).memory_space == spaces[0], "it is not"
    place = (
        spaces[1]
        if target == "space"
        else PLACES["single"]("pinned_host" if source == "device" else "device")
    )
    move = lambda x: jax.device_put(x, place)

    pull_back = lambda x: jax.vjp(move, x)[1](move(x))
    (got,) = jax.make_jaxpr(move if result == "value" else pull_back)(given).out_avals

    assert got.memory_space == spaces[result == "value"], f"the {result} is typed in {got.memory_space}"


@law(
    stated("https://github.com/jax-ml/jax/commit/8f93935e4e74584444e3cc42297fc3e67891d081"),
    place=["single", "split"],
    source=["device", "pinned_host"],
    needs=[has.devices(2).when(place=["split"]), HOST, has.api("jax.memory.Space")],
)
def test_device_put_moves_an_array_to_a_memory_space(place, source):
    """Outside `jit`, `device_put` to a memory space moves the array there, and keeps its devices."""
    space, want = ("Host", "pinned_host") if source == "device" else ("Device", "device")
    with control("the source is in its memory"):
        given = jax.device_put(numbered(2), PLACES[place](source))
        assert memories(given) == {source}, "it is not"
    y = jax.device_put(given, getattr(jax.memory.Space, space))
    with subcase("memory"):
        assert memories(y) == {want}, f"asked for {want}, the array and its shards say {memories(y)}"
    with subcase("values"):
        assert holdings(y) == holdings(given), "the result has misplaced values"


@law(
    stated("https://github.com/jax-ml/jax/commit/5f139e3dbfb501cc674ad727e206fec6916d1690"),
    space=["Host", "Device"],
    source=["numpy", "uncommitted"],
    mode=["eager", "jit"],
    needs=[HOST, has.api("jax.memory.Space")],
)
def test_naming_a_memory_space_commits_an_array(space, source, mode):
    """An array that is put in a memory space is committed, so that later calls leave it there."""
    with control("an array with no target is not committed"):
        assert not jax.device_put(numbered(2)).committed, "it is"
    move = lambda x: jax.device_put(x, getattr(jax.memory.Space, space))

    x = numbered(2) if source == "numpy" else jax.device_put(numbered(2))
    y = move(x) if mode == "eager" else jax.jit(move)(x)

    assert y.committed, "the result is not committed"
