"""Properties of ids, sampling and ledger matching."""

import itertools
import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from jaxconform.declare.space import Space
from jaxconform.ids import case_id, label, parse_id
from jaxconform.judge.verdict import judge
from jaxconform.ledger.entries import Clause, Entry, Ledger
from jaxconform.ledger.ranges import Range
from jaxconform.model import Attempt, Backend, Case, Isolation, Stage, Status

RELEASES = [
    "0.4.31",
    "0.4.38",
    "0.9.0",
    "0.9.0.1",
    "0.10.0.dev20260101",
    "0.10.0",
    "0.12.1",
    "0.12.2.dev20261225",
]
TEXTS = st.text() | st.text("ab-:[] /%'\"é\n", max_size=4)
SCALARS = TEXTS | st.integers() | st.booleans() | st.none() | st.floats()
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3).map(tuple), max_leaves=4)
AXES = st.dictionaries(st.sampled_from("abcd"), st.integers(1, 5).map(lambda n: list(range(n))), min_size=1)
SMALL = st.integers(0, 3)
RELEASE_NUMBERS = st.integers(0, len(RELEASES) - 1)


def points(space, *arguments):
    return {tuple(params.values()) for params in space.sample(*arguments).points}


@given(st.dictionaries(st.sampled_from("xyz"), VALUES), st.sampled_from(["cpu", "my-plugin"]))
def test_an_id_reads_back_as_its_parameters(params, backend):
    parsed = parse_id(case_id("prng/rule", backend, params))
    assert (parsed.law, parsed.backend) == ("prng/rule", backend)
    assert parsed.labels == {name: label(value) for name, value in params.items()}


def test_ids_have_the_documented_form():
    params = {"mapper": "pmap", "devices": 2, "tiled": False}
    assert case_id("prng/rule", "cpu", params) == "prng/rule[cpu-mapper:pmap-devices:2-tiled:False]"


def test_sampling_is_the_same_on_every_machine():
    assert points(Space("prng/rule", {"a": [0, 1, 2], "b": ["x", "y", "z"]}), 4) == {
        (1, "x"),
        (2, "y"),
        (0, "z"),
        (0, "x"),
    }


@given(AXES)
def test_a_larger_sample_only_adds_points_and_covers_values_first(axes):
    space, everything = Space("law", axes), set(itertools.product(*axes.values()))
    samples = [points(space, count) for count in range(1, 20)]
    for count, (smaller, larger) in enumerate(itertools.pairwise(samples), 1):
        assert smaller <= larger and len(smaller) == min(count, len(everything))
    enough = samples[max(map(len, axes.values())) - 1]
    assert [sorted(set(column)) for column in zip(*enough)] == list(axes.values())
    assert points(space, None) == everything


@given(st.integers(2, 6))
def test_full_axes_are_covered_whatever_the_count_and_only_by_valid_points(size):
    axes = {"a": list(range(size)), "b": list(range(4)), "c": [0, 1]}
    found = points(Space("law", axes, lambda params: sum(params.values()) % 2 == 0), 1, [("a", "b")])
    assert {point[:2] for point in found} == set(itertools.product(axes["a"], axes["b"]))
    assert all(sum(point) % 2 == 0 for point in found)


def test_the_sampler_says_when_it_gives_up():
    space = Space("law", {"a": list(range(30)), "b": list(range(30))}, lambda p: p["a"] < 3 and p["b"] < 3)
    assert space.sample(9, retries=2).gave_up
    assert not space.sample(9, retries=1000).gave_up


@st.composite
def near_misses(draw):
    """A clause, a case and a release that match in all but the parts named in the last item."""
    missed = draw(st.sets(st.sampled_from(["law", "backend", "release", "where", "unless"]), max_size=2))
    low, high = sorted(draw(st.sets(RELEASE_NUMBERS, min_size=2, max_size=2)))
    where, unless = draw(st.sets(SMALL, min_size=1, max_size=3)), draw(SMALL)
    clause = Clause(
        "bug",
        Path("known.toml"),
        ("prng/rule",),
        re.compile("off by"),
        (Range.parse(f">={RELEASES[low]},<{RELEASES[high]}"),),
        ({"a": tuple(map(str, where))},),
        ({"b": (str(unless),)},),
        ("gpu",),
    )

    def pick(part, matching, others):
        return draw(st.sampled_from(others if part in missed else matching))

    law = pick("law", ["prng/rule"], ["prng/other"])
    backend = pick("backend", [Backend("cuda", "gpu", 1)], [Backend("cuda_lowered", "gpu", 1, Stage.LOWERED)])
    release = pick("release", RELEASES[low:high], RELEASES[:low] + RELEASES[high:])
    params = {
        "a": pick("where", sorted(where), sorted({0, 1, 2, 3} - where)),
        "b": pick("unless", sorted({0, 1, 2, 3} - {unless}), [unless]),
    }
    return (
        clause,
        Case("id", law, Path(), backend, params, "stated", Stage.EXECUTED, Isolation.WARM),
        release,
        missed,
    )


@given(near_misses())
def test_a_failure_is_known_only_if_every_part_of_an_entry_matches(drawn):
    clause, case, release, missed = drawn
    ledger = Ledger([Entry("bug", "T", None, None, (clause,))])
    attempts = [Attempt(Status.BROKE, "off by one"), Attempt(Status.BROKE, "other"), Attempt(Status.HELD)]
    outcomes = [judge(case, each, ledger, release).outcome for each in attempts]
    assert outcomes == (["failed", "failed", "passed"] if missed else ["known", "failed", "fixed"])
    assert judge(case, Attempt(Status.UNCLEAR, "off by one"), ledger, release).outcome == "error"


def test_a_nightly_sorts_between_its_neighbours():
    assert sorted(RELEASES, key=Version) == RELEASES
    nightly = "0.12.2.dev20261225+abc123"
    assert nightly in Range.parse(">0.12.1,<0.12.2") and nightly not in Range.parse("<=0.12.1")
