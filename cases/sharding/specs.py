"""Partition specs as values, and the specs that are refused."""

import itertools
import math

import jax
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.meshes import auto_mesh, explicit_mesh
from jaxconform.kit.subcases import subcase

SHARDING = stated("https://docs.jax.dev/en/latest/jax.sharding.html")
UNREDUCED = [has.api("jax.sharding.PartitionSpec.reduced"), has.api("jax.sharding.AxisType")]
SPELLINGS = {
    "same": lambda: (P(("a", "b"), None), P(("a", "b"), None)),
    "one_tuple": lambda: (P("a", "b"), P(("a",), "b")),
    "empty_tuple": lambda: (P(None, "a"), P((), "a")),
    "list": lambda: (P(("a", "b")), P(["a", "b"])),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/177e1f6ed99d5f1dc2f4eb9f1e772a4388e1c992"),
    spelling=list(SPELLINGS),
)
def test_spellings_of_a_spec_are_one_spec(spelling):
    """Two spellings of one entry give equal shardings, specs and hashes."""
    p, q = SPELLINGS[spelling]()
    s, t = (NamedSharding(auto_mesh([1, 1], "ab"), spec) for spec in (p, q))

    with control("both mean the same"):
        assert s.is_equivalent_to(t, 2), "they are not equivalent"
    with subcase("shardings"):
        assert s == t, f"the shardings of {p} and {q} differ"
    with subcase("specs"):
        assert s.spec == t.spec, f"equal shardings have the unequal specs {p} and {q}"
    with subcase("hashes"):
        assert (hash(s), hash(p)) == (hash(t), hash(q)), f"equal but hashed differently: {p} and {q}"


@law(SHARDING, names=["ab", ("data", "model"), ("a", "ab")])
def test_a_spec_is_the_sequence_of_its_entries(names):
    """A spec gives back its entries, joins like a tuple, and equals only specs of the same entries."""
    entries = [None, P.UNCONSTRAINED, *names, tuple(names), tuple(names)[::-1]]
    every = [(P(*e), e) for rank in range(3) for e in itertools.product(entries, repeat=rank)]

    pairs = list(itertools.product(every, repeat=2))
    with subcase("entries"):
        for p, a in every:
            assert (tuple(p), len(p), tuple(p[1:])) == (a, len(a), a[1:]), f"the spec of {a} reads as {p}"
    with subcase("joining"):
        for (p, a), (q, b) in pairs:
            assert tuple(p + q) == tuple(p + b) == tuple(a + q) == a + b, f"{p} and {q} are joined wrongly"
    with subcase("=="):
        for (p, a), (q, b) in pairs:
            if a == b or (*a, None, None)[:2] != (*b, None, None)[:2]:
                assert (p == P(*b)) == (a == b), f"== is {p == q} for {p} and {q}"
    with subcase("hash"):
        for (p, _), (q, b) in pairs:
            assert p != q or hash(p) == hash(P(*b)), f"equal but hashed differently: {p} and {q}"


@law(
    invariant("An array that awaits a sum is another array than one that does not."),
    devices=[4],
    needs=UNREDUCED,
)
def test_pending_reductions_tell_specs_apart(devices):
    """Specs and shardings that differ only in unreduced or reduced axes are unequal."""
    mesh = explicit_mesh([2, 2, 1], "abc")
    sets = [set(), {"a"}, {"b"}, {"a", "b"}]
    parts = [(u, r) for u in sets for r in sets if not u & r]
    every = [(NamedSharding(mesh, P("c", unreduced=u, reduced=r)), (u, r)) for u, r in parts]

    pairs = list(itertools.product(every, repeat=2))
    with subcase("parts"):
        for s, a in every:
            assert (s.spec.unreduced, s.spec.reduced) == a, f"the spec of {a} reads as {s.spec}"
    with subcase("=="):
        for (s, a), (t, b) in pairs:
            assert (s == t) == (s.spec == t.spec) == (a == b), f"wrong equality of {s.spec} and {t.spec}"
    with subcase("equivalence"):
        for (s, a), (t, b) in pairs:
            assert s.is_equivalent_to(t, 1) == (a[0] == b[0]), f"wrong equivalence of {s.spec} and {t.spec}"
    with subcase("replicated"):
        for s, a in every:
            assert not (a[0] and s.is_fully_replicated), f"{s.spec} is called replicated"


DERIVED = {
    "nothing": lambda p: (p.update(), p),
    "partitions": lambda p: (p.update(partitions=("d",)), P("d", unreduced={"b"}, reduced={"c"})),
    "no_partitions": lambda p: (p.update(partitions=()), P(unreduced={"b"}, reduced={"c"})),
    "unreduced": lambda p: (p.update(unreduced=set()), P("a", reduced={"c"})),
    "reduced": lambda p: (p.update(reduced=set()), P("a", unreduced={"b"})),
    "sum": lambda p: (p + P(None, unreduced={"d"}), P("a", None, unreduced={"b", "d"}, reduced={"c"})),
    "reversed_sum": lambda p: (P(unreduced={"d"}) + p, P("a", unreduced={"b", "d"}, reduced={"c"})),
}


@law(
    invariant("Changing one part of a value keeps its other parts."),
    change=list(DERIVED),
    needs=[*UNREDUCED, has.api("jax.sharding.PartitionSpec.update")],
)
def test_a_derived_spec_keeps_its_other_parts(change):
    """Updating or joining specs keeps the entries and pending reductions that were not replaced."""
    spec = P("a", unreduced={"b"}, reduced={"c"})
    with control("pending reductions are part of a spec"):
        assert spec.unreduced == {"b"}, "they are dropped"

    got, want = DERIVED[change](spec)

    assert (got, got.unreduced, got.reduced) == (want, want.unreduced, want.reduced), f"got {got}, not {want}"


MISTAKES = {
    "unknown_axis": lambda: P(None, "z"),
    "unknown_axis_in_tuple": lambda: P(("a", "z")),
    "axis_twice": lambda: P("a", "a"),
    "axis_twice_apart": lambda: P("a", None, ("b", "a")),
    "axis_twice_in_tuple": lambda: P(("a", "a")),
    "nested_tuple": lambda: P((("a", "b"),)),
    "too_many_entries": lambda: P(None, None, "a", "b"),
    "too_many_nones": lambda: P("a", None, None, "b", None),
}


@law(
    invariant(
        "A spec that names an unknown axis, one axis twice or a missing dimension describes no placement."
    ),
    mistake=list(MISTAKES),
    route=["device_put", "jit"],
    devices=[1, 4],
    full=[("mistake", "route", "devices")],
)
def test_a_spec_that_does_not_fit_is_refused(mistake, route, devices):
    """A spec names only axes of its mesh, each at most once, and is no longer than the shape."""
    mesh = auto_mesh([math.isqrt(devices)] * 2, "ab")
    x = numbered(4, 4, 4)
    if route == "device_put":
        place = lambda spec: jax.device_put(x, NamedSharding(mesh, spec))
    else:
        place = lambda spec: jax.jit(abs, out_shardings=NamedSharding(mesh, spec)).lower(x)

    with control("a spec that fits is accepted"):
        place(P("a", None, "b"))
    refusal = error_of(lambda: place(MISTAKES[mistake]()))
    assert refusal, f"Exception not raised: the spec is taken as {tuple(MISTAKES[mistake]())}"


@law(
    invariant("Objects that are equal must hash equally, whatever their classes."),
    entries=[(), ("a",), (None, "a")],
)
def test_a_spec_that_equals_a_tuple_hashes_like_it(entries):
    """If a spec compares equal to the tuple of its entries, a dict finds either under the other."""
    with control("the spec has these entries"):
        spec = P(*entries)
        assert tuple(spec) == entries, "it has others"
    assert spec != entries or hash(spec) == hash(entries), (
        f"equal but hashed differently: {spec} and {entries}"
    )
