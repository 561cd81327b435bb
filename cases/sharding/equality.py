"""Every pair of generated shardings, under `==`, `hash` and `is_equivalent_to`."""

import itertools

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, SingleDeviceSharding

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh, explicit_mesh
from jaxconform.kit.placement import pieces
from jaxconform.kit.shardings import MESH_SHAPES, as_gspmd, every_sharding, mesh_facts, on
from jaxconform.kit.subcases import subcase

EQUIVALENCE = stated(
    "https://docs.jax.dev/en/latest/jax.sharding.html#jax.sharding.Sharding.is_equivalent_to",
    "https://github.com/jax-ml/jax/commit/579808d9863f9c1729e854fc189a18ffd068e6ab",
)
VALUE = invariant("Shardings are dictionary keys: equal ones are interchangeable and hash equally.")

# Each gives a mesh that differs in one respect, or in none.
CHANGES = {
    "nothing": lambda m: Mesh(m.devices.tolist(), list(m.axis_names)),
    "rotated": lambda m: Mesh(np.roll(m.devices, 1), m.axis_names),
    "inner_order": lambda m: Mesh(m.devices.T.reshape(m.devices.shape), m.axis_names),
    "transposed": lambda m: Mesh(m.devices.T, m.axis_names[::-1]),
    "devices": lambda m: Mesh(np.reshape(jax.devices()[-m.size :], m.devices.shape), m.axis_names),
    "names": lambda m: Mesh(m.devices, m.axis_names[::-1]),
    "types": lambda m: explicit_mesh(m.devices.shape, m.axis_names),
    "memory": lambda m: m,
}
PAIRS = dict(
    devices=[1, 2, 8],
    change=list(CHANGES),
    needs=[
        has.api("jax.sharding.AxisType").when(change=["types"]),
        has.memory_kind("pinned_host").when(change=["memory"]),
    ],
    full=[("devices", "change")],
)


@law(VALUE, **PAIRS)
def test_shardings_are_equal_when_built_alike(devices, change):
    """Shardings of one mesh, spec and memory are equal, and others are not, trailing Nones aside."""
    kind = "pinned_host" if change == "memory" else None
    ours = every_sharding(MESH_SHAPES[devices])
    theirs = [NamedSharding(CHANGES[change](s.mesh), s.spec, memory_kind=kind) for s in ours]
    facts = lambda s: (s, (mesh_facts(s.mesh), s.memory_kind, (*s.spec, None, None)[:2]), len(s.spec))

    pairs = list(itertools.product(map(facts, ours), map(facts, theirs)))
    with subcase("consistent"):
        for (s, a, _), (t, b, _) in pairs:
            assert (s == t) == (t == s) != (s != t), f"== and != are inconsistent for {a} and {b}"
    with subcase("=="):
        for (s, a, m), (t, b, n) in pairs:
            assert (s == t) == (a == b) or (a == b and m != n), f"== is {s == t} for {a} and {b}"


@law(VALUE, **PAIRS)
def test_equal_shardings_are_interchangeable(devices, change):
    """Equal shardings hash equally, are equivalent, and are equal to the same others."""
    kind = "pinned_host" if change == "memory" else None
    every = every_sharding(MESH_SHAPES[devices])
    every += [NamedSharding(CHANGES[change](s.mesh), s.spec, memory_kind=kind) for s in every]
    equals = [{j for j, t in enumerate(every) if s == t} for s in every]

    with control("hashes tell some shardings apart"):
        assert len(set(map(hash, every))) > 1, "all have one hash"
    pairs = [(i, j) for i in range(len(every)) for j in equals[i]]
    with subcase("reflexive"):
        for i, s in enumerate(every):
            assert i in equals[i], f"{s} is not equal to itself"
    with subcase("hash"):
        for i, j in pairs:
            assert hash(every[i]) == hash(every[j]), f"equal but hashed differently: {every[i]}, {every[j]}"
    with subcase("equivalent"):
        for i, j in pairs:
            assert every[i].is_equivalent_to(every[j], 2), f"equal but not equivalent: {every[i]}, {every[j]}"
    with subcase("transitive"):
        for i, j in pairs:
            assert equals[i] == equals[j], f"== is not transitive through {every[i]} and {every[j]}"


@law(EQUIVALENCE, **PAIRS, slow=lambda devices: devices == 8)
def test_equivalence_follows_placement(devices, change):
    """Equivalence implies one placement and memory, and follows from those and one device order."""
    x = numbered(devices, devices)
    kind = "pinned_host" if change == "memory" else None
    ours = every_sharding(MESH_SHAPES[devices])
    theirs = [NamedSharding(CHANGES[change](s.mesh), s.spec, memory_kind=kind) for s in ours]
    model = lambda s: (s, (s.memory_kind, pieces(x, s)), s.mesh.device_ids.ravel().tolist())

    pairs = list(itertools.product(map(model, ours), map(model, theirs)))
    with subcase("symmetric"):
        for (s, _, i), (t, _, j) in pairs:
            got = s.is_equivalent_to(t, 2)
            assert got == t.is_equivalent_to(s, 2), f"not symmetric: {s} on {i} and {t} on {j}"
    with subcase("answer"):
        for (s, a, i), (t, b, j) in pairs:
            got = s.is_equivalent_to(t, 2)
            assert got == (a == b) or (a == b and i != j), (
                f"the answer is {got} for {s} on {i} and {t} on {j}"
            )


@law(EQUIVALENCE, devices=[2, 8], full=["devices"])
def test_equivalence_holds_at_every_rank(devices):
    """Asked about vectors, matrices and higher ranks in turn, two shardings give the model's answer."""
    every = [s for s in every_sharding(MESH_SHAPES[devices], shift=1) if len(s.spec) < 2]
    models = [pieces(numbered(devices), s) for s in every]

    with control("the shardings place a vector differently"):
        assert models[0] != models[-1] or models[0] != models[2], "they place it alike"
    for (s, a), (t, b) in itertools.product(zip(every, models), repeat=2):
        got = [s.is_equivalent_to(t, ndim) for ndim in (1, 3, 2)]
        assert got == [a == b] * 3, f"the answers are {got} for {s} and {t}"


@law(EQUIVALENCE, kind=[None, "pinned_host"], needs=[has.memory_kind(lambda kind: kind)], full=["kind"])
def test_shardings_of_one_device_differ_by_device_and_memory(kind):
    """On one device, equivalence asks only for that device and its memory; `==` asks for the class too."""
    places = list(itertools.product(jax.devices()[:2], [None, kind]))
    every = [(SingleDeviceSharding(d, memory_kind=k), (d, k)) for d, k in places]
    every += [(on(Mesh([d], "a"), "a", memory_kind=k), (d, k)) for d, k in places]

    pairs = list(itertools.product(every, repeat=2))
    with subcase("equivalence"):
        for (s, a), (t, b) in pairs:
            assert s.is_equivalent_to(t, 1) == (a == b), f"wrong equivalence of {s} and {t}, on {a} and {b}"
    with subcase("=="):
        for (s, a), (t, b) in pairs:
            assert (s == t) == (a == b and type(s) is type(t)), (
                f"wrong equality of {s} and {t}, on {a} and {b}"
            )
    with subcase("hash"):
        for (s, _), (t, _) in pairs:
            assert s != t or hash(s) == hash(t), f"equal but hashed differently: {s} and {t}"


@law(EQUIVALENCE, devices=[2, 8], full=["devices"])
def test_one_device_is_not_equivalent_to_several(devices):
    """A sharding over several devices, even if replicated, is not equivalent to one over some of them."""
    parts = [
        SingleDeviceSharding(jax.devices()[0]),
        on(auto_mesh([1], "a")),
        on(auto_mesh([devices // 2], "a")),
    ]

    pairs = list(itertools.product(every_sharding(MESH_SHAPES[devices][:2]), parts))
    with subcase("equivalence"):
        for s, t in pairs:
            assert not (s.is_equivalent_to(t, 2) or t.is_equivalent_to(s, 2)), f"{s} and {t} are equivalent"
    with subcase("=="):
        for s, t in pairs:
            assert s != t and t != s, f"{s} and {t} are equal"


@law(
    EQUIVALENCE,
    devices=[1, 2, 8],
    change=["nothing", "rotated", "devices", "memory"],
    needs=[
        has.api("jax.sharding.GSPMDSharding", "jax.extend.sharding.GSPMDSharding"),
        has.memory_kind("pinned_host").when(change=["memory"]),
    ],
    full=[("devices", "change")],
)
def test_compiler_shardings_compare_like_their_sources(devices, change):
    """GSPMD shardings are equal, and equivalent to named ones, just when their sources are equivalent."""
    kind = "pinned_host" if change == "memory" else None
    ours = every_sharding(MESH_SHAPES[devices][:3])
    theirs = [NamedSharding(CHANGES[change](s.mesh), s.spec, memory_kind=kind) for s in ours]

    with control("the class is another"):
        assert not isinstance(as_gspmd(ours[0], 2), NamedSharding), "it is a NamedSharding"
    left = [(s, as_gspmd(s, 2)) for s in ours]
    right = [(t, as_gspmd(t, 2)) for t in theirs]
    pairs = list(itertools.product(left, right))
    with subcase("answers"):
        for (s, g), (t, h) in pairs:
            got = [g == h, g.is_equivalent_to(h, 2), g.is_equivalent_to(t, 2), s.is_equivalent_to(h, 2)]
            assert got == [s.is_equivalent_to(t, 2)] * 4, f"the answers are {got} for {s} and {t}"
    with subcase("hash"):
        for (_, g), (_, h) in pairs:
            assert g != h or hash(g) == hash(h), f"equal but hashed differently: {g} and {h}"
    with subcase("classes"):
        for (_, g), (t, _) in pairs:
            assert g == g and g != t and t != g, f"{g} is unequal to itself, or equal to {t}"


@law(
    VALUE,
    devices=[1, 2, 8],
    kind=[None, "pinned_host"],
    needs=[has.api("jax.sharding.AbstractMesh")],
    full=[("devices", "kind")],
)
def test_abstract_shardings_are_equal_like_concrete_ones(devices, kind):
    """On one order of devices, two shardings are equal just when their abstract forms are."""
    every = every_sharding(MESH_SHAPES[devices][:3])
    abstract = lambda s, kind: NamedSharding(s.mesh.abstract_mesh, s.spec, memory_kind=kind)

    pairs = list(itertools.product(every, repeat=2))
    with subcase("=="):
        for s, t in pairs:
            a = abstract(s, None)
            b = abstract(t, kind)
            assert (a == b) == (s == t and kind is None), f"== is {a == b} for {a} and {b}"
    with subcase("hash"):
        for s, t in pairs:
            a = abstract(s, None)
            b = abstract(t, kind)
            assert a != b or hash(a) == hash(b), f"equal but hashed differently: {a} and {b}"
    with subcase("concrete"):
        for s, t in pairs:
            a = abstract(s, None)
            assert a != t and t != a, f"an abstract sharding equals {t}"


OTHERS = {
    "abstract": lambda s: NamedSharding(s.mesh.abstract_mesh, s.spec),
    "abstract_host": lambda s: NamedSharding(s.mesh.abstract_mesh, s.spec, memory_kind="pinned_host"),
    "concrete": lambda s: s,
    "single": lambda s: SingleDeviceSharding(s.mesh.devices.flat[0]),
}


def answer(s, t):
    try:
        return s.is_equivalent_to(t, 2)
    except Exception as error:
        return type(error).__name__


@law(
    invariant("An equivalence is symmetric, and shardings that place values differently are not equivalent."),
    other=list(OTHERS),
    devices=[1, 2],
    needs=[has.api("jax.sharding.AbstractMesh")],
    full=[("other", "devices")],
)
def test_equivalence_with_an_abstract_sharding_is_symmetric(other, devices):
    """An abstract sharding and any other give one answer, or one refusal, whichever of them is asked."""
    pairs = []
    for s, t in itertools.product(every_sharding(MESH_SHAPES[devices]), repeat=2):
        with control("concrete shardings get an answer"):
            same = s.is_equivalent_to(t, 2)
        pairs.append((NamedSharding(s.mesh.abstract_mesh, s.spec), OTHERS[other](t), same))
    with subcase("symmetric"):
        for a, b, _ in pairs:
            got = answer(a, b)
            assert got == answer(b, a), f"the answers are {got} and {answer(b, a)} for {a} and {b}"
    with subcase("answer"):
        for a, b, same in pairs:
            got = answer(a, b)
            if other == "abstract":
                assert got == same or isinstance(got, str), f"the answer is {got} for {a} and {b}"
            else:
                assert got is not True, f"{a} is equivalent to {b}"
