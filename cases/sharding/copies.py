"""Shardings and arrays that are copied, pickled or derived from others."""

import copy
import itertools
import pickle

import jax
import numpy as np
from jax.sharding import NamedSharding, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh, typed_mesh
from jaxconform.kit.placement import holdings
from jaxconform.kit.shardings import as_gspmd, every_sharding, on
from jaxconform.kit.subcases import subcase, subcases

COPY = invariant("A copy equals its original.")
WAYS = {
    "copy": lambda x: copy.copy(x),
    "deepcopy": lambda x: copy.deepcopy(x),
    "pickle": lambda x: pickle.loads(pickle.dumps(x)),
}
WITHOUT_DEVICES = {
    "spec": lambda: P(("b", "a"), None, "c", None),
    "unconstrained_spec": lambda: P(P.UNCONSTRAINED, "a"),
    "unreduced_spec": lambda: P("a", unreduced={"b"}, reduced={"c"}),
    "abstract_mesh": lambda: auto_mesh([1, 1], "ba").abstract_mesh,
    "typed_abstract_mesh": lambda: typed_mesh([1, 1], "ba", ["Explicit", "Auto"]).abstract_mesh,
    "abstract_sharding": lambda: on(auto_mesh([1, 1], "ba").abstract_mesh, None, ("a", "b")),
    "abstract_host_sharding": lambda: on(auto_mesh([1], "a").abstract_mesh, "a", memory_kind="pinned_host"),
}


@law(
    COPY,
    subject=list(WITHOUT_DEVICES),
    way=list(WAYS),
    needs=[
        has.api("jax.sharding.PartitionSpec.reduced").when(subject=["unreduced_spec"]),
        has.api("jax.sharding.AbstractMesh").when(subject=[s for s in WITHOUT_DEVICES if "abstract" in s]),
        has.api("jax.sharding.AxisType").when(subject=["typed_abstract_mesh"]),
    ],
    full=[("subject", "way")],
)
def test_copies_of_descriptions_are_equal(subject, way):
    """A spec, abstract mesh or abstract sharding equals its copy, and hashes like it."""
    with control("building it twice gives equal objects"):
        original = WITHOUT_DEVICES[subject]()
        assert original == WITHOUT_DEVICES[subject](), "they differ"

    got = WAYS[way](original)

    assert got == original, f"{original!r} came back as {got!r}"
    assert hash(got) == hash(original), "the copy hashes differently"


WITH_DEVICES = {
    "single": lambda kind: SingleDeviceSharding(jax.devices()[-1], memory_kind=kind),
    "named": lambda kind: on(auto_mesh([1, 2], "ab", 1), None, ("b", "a"), memory_kind=kind),
    "typed": lambda kind: on(typed_mesh([1, 2], "ab", ["Auto", "Explicit"], 1), "b", memory_kind=kind),
    "gspmd": lambda kind: as_gspmd(on(auto_mesh([2], "a", 1), "a", memory_kind=kind), 2),
}
KINDS_ON = has.feature(
    "memory kinds are switched off", lambda: jax.config.values.get("jax_enable_memories", True)
)
NEEDS = [
    has.devices(lambda subject: 1 if subject == "single" else 2),
    has.memory_kind(lambda kind: kind),
    has.api("jax.sharding.AxisType").when(subject=["typed"]),
    has.api("jax.sharding.GSPMDSharding", "jax.extend.sharding.GSPMDSharding").when(subject=["gspmd"]),
]


@law(COPY, subject=list(WITH_DEVICES), kind=[None, "pinned_host"], needs=NEEDS, full=[("subject", "kind")])
def test_copies_of_shardings_are_equal(subject, kind):
    """A sharding equals its copy, and a deep copy that shares its devices."""
    with control("building it twice gives equal objects"):
        original = WITH_DEVICES[subject](kind)
        assert original == WITH_DEVICES[subject](kind), "they differ"
    copies = [copy.copy(original)]
    if subject != "gspmd":  # It holds a list of devices that cannot be taken apart.
        copies.append(copy.deepcopy(original, {id(device): device for device in jax.devices()}))

    for got in subcases(copies):
        assert (got, got.memory_kind) == (original, original.memory_kind), f"{original} came back as {got}"
        assert hash(got) == hash(original), "the copy hashes differently"


@law(
    stated("https://docs.jax.dev/en/latest/jax.sharding.html#jax.sharding.Sharding.with_memory_kind"),
    subject=list(WITH_DEVICES),
    kind=["pinned_host", "unpinned_host"],
    needs=[*NEEDS, KINDS_ON],
)
def test_changing_the_memory_kind_keeps_the_rest(subject, kind):
    """`with_memory_kind` gives the sharding that would be built with that kind, and can be undone."""
    with control("the kind can be given to the constructor"):
        plain = WITH_DEVICES[subject](None)
        want = WITH_DEVICES[subject](kind)
        assert want.memory_kind == kind, "it is ignored"
    hash(plain)  # A hash that is kept must not pass to the derived sharding.

    got = plain.with_memory_kind(kind)

    with subcase("there"):
        assert got == want and hash(got) == hash(want), f"got {got}, not {want}"
    with subcase("back"):
        assert got.with_memory_kind(plain.memory_kind) == plain == WITH_DEVICES[subject](None), "no way back"


@law(
    invariant("Changing one part of a value keeps its other parts."),
    part=["spec", "mesh", "memory_kind"],
    kind=[None, "pinned_host"],
    needs=[has.api("jax.sharding.NamedSharding.update"), has.memory_kind(lambda kind: kind)],
)
def test_an_updated_sharding_keeps_its_other_parts(part, kind):
    """Updating the mesh, spec or memory kind gives the sharding that would be built with it."""
    old = dict(mesh=auto_mesh([1], "a"), spec=P("a"), memory_kind=kind)
    new = dict(mesh=auto_mesh([1, 1], "ba"), spec=P(), memory_kind=None)
    build = lambda mesh, spec, memory_kind: NamedSharding(mesh, spec, memory_kind=memory_kind)

    got = build(**old).update(**{part: new[part]})
    want = build(**{**old, part: new[part]})

    assert got == want, f"got {got}, not {want}"


ARRAY_COPIES = {
    "copy": lambda x: copy.copy(x),
    "deepcopy": lambda x: copy.deepcopy(x),
    "method": lambda x: x.copy(),
    "device_put": lambda x: jax.device_put(x, may_alias=False),
}


@law(
    invariant("An array and its shards are in the same memory, and a copy has its original's values."),
    way=list(ARRAY_COPIES),
    subject=["single", "named", "typed"],
    kind=[None, "pinned_host"],
    needs=[
        *NEEDS[:3],
        has.api("jax.device_put(may_alias)").when(way=["device_put"]),
        KINDS_ON.when(kind=["pinned_host"]),
    ],
    full=[("subject", "kind")],
)
def test_a_copied_array_is_where_it_says(way, subject, kind):
    """A copy of an array has the same values on the same devices, in the memory that its sharding names."""
    with control("the original is in the memory asked for"):
        x = jax.device_put(numbered(2, 4), WITH_DEVICES[subject](kind))
        assert kind in (None, x.addressable_data(0).sharding.memory_kind), "it is not"

    y = ARRAY_COPIES[way](x)

    with subcase("values"):
        assert holdings(y) == holdings(x), "the copy's devices hold other values"
    with subcase("memory"):
        kinds = {shard.data.sharding.memory_kind for shard in y.addressable_shards}
        assert kinds == {y.sharding.memory_kind}, (
            f"the copy says {y.sharding.memory_kind}, its shards {kinds}"
        )


@law(
    stated("https://github.com/jax-ml/jax/commit/0591620932000b24e170fa1d1686d4baf11245ed"),
    way=list(ARRAY_COPIES),
    subject=["single", "named"],
    needs=[
        has.devices(lambda subject: 1 if subject == "single" else 2),
        has.memory_kind("pinned_host"),
        has.api("jax.device_put(may_alias)").when(way=["device_put"]),
        KINDS_ON,
    ],
)
def test_a_copied_array_stays_in_its_memory(way, subject):
    """A copy of an array in host memory is in host memory."""
    with control("the original is there"):
        x = jax.device_put(numbered(2, 4), WITH_DEVICES[subject]("pinned_host"))
        assert x.addressable_data(0).sharding.memory_kind == "pinned_host", "it is not"

    kind = ARRAY_COPIES[way](x).sharding.memory_kind

    assert kind == "pinned_host", f"the copy is in {kind} memory"


WRAPPERS = {
    "struct": lambda s: jax.ShapeDtypeStruct((2, 2), np.float32, sharding=s),
    "format": lambda s: jax.device_put(numbered(2, 2), s).format,
}


@law(
    invariant("A description that includes a sharding is equal to another only if that sharding is."),
    wrapper=list(WRAPPERS),
    needs=[has.devices(2), has.api("jax.experimental.layout.Format").when(wrapper=["format"])],
)
def test_descriptions_of_arrays_compare_their_shardings(wrapper):
    """Shape structs and formats of like arrays are equal just when their shardings are."""
    every = every_sharding([[2]]) + every_sharding([[2]], shift=1)
    with control("the shardings differ"):
        assert every[0] != every[-1], "they are equal"

    pairs = list(itertools.product(every, repeat=2))
    with subcase("=="):
        for s, t in pairs:
            a = WRAPPERS[wrapper](s)
            b = WRAPPERS[wrapper](t)
            assert (a == b) == (s == t), f"== is {a == b} for {a} and {b}"
    with subcase("hash"):
        for s, t in pairs:
            a = WRAPPERS[wrapper](s)
            b = WRAPPERS[wrapper](t)
            assert a != b or hash(a) == hash(b), f"equal but hashed differently: {a} and {b}"
