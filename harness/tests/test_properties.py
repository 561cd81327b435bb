"""Seeded properties of ids, sampling and ledger matching."""

import itertools
import random
import re
from pathlib import Path

import pytest
from packaging.version import Version

from jaxconform.declare.space import Space
from jaxconform.ids import case_id, label, parse_id
from jaxconform.judge.verdict import judge
from jaxconform.ledger.entries import Clause, Entry, Ledger
from jaxconform.ledger.ranges import Range
from jaxconform.model import Attempt, Backend, Case, Isolation, Stage, Status

seeded = pytest.mark.parametrize("rng", [random.Random(seed) for seed in range(10)])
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


def any_value(rng, depth=0):
    text = "".join(rng.choices("ab-:[] /%'\"é\n", k=rng.randrange(5)))
    scalars = [text, rng.randint(-9, 9), rng.random() < 0.5, None, -rng.random()]
    return rng.choice(scalars if depth else [*scalars, (any_value(rng, 1), any_value(rng, 1))])


def any_axes(rng):
    return {name: list(range(rng.randint(1, 5))) for name in "abcd"[: rng.randint(1, 4)]}


def points(space, *arguments):
    return {tuple(params.values()) for params in space.sample(*arguments).points}


@seeded
def test_an_id_reads_back_as_its_parameters(rng):
    for _ in range(200):
        params = {name: any_value(rng) for name in "xyz"[: rng.randrange(4)]}
        backend = rng.choice(["cpu", "my-plugin"])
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


@seeded
def test_a_larger_sample_only_adds_points_and_covers_values_first(rng):
    axes = any_axes(rng)
    space, everything = Space("law", axes), set(itertools.product(*axes.values()))
    samples = [points(space, count) for count in range(1, 20)]
    for count, (smaller, larger) in enumerate(itertools.pairwise(samples), 1):
        assert smaller <= larger and len(smaller) == min(count, len(everything))
    enough = samples[max(map(len, axes.values())) - 1]
    assert [sorted(set(column)) for column in zip(*enough)] == list(axes.values())
    assert points(space, None) == everything


@seeded
def test_full_axes_are_covered_whatever_the_count_and_only_by_valid_points(rng):
    axes = {"a": list(range(rng.randint(2, 6))), "b": list(range(4)), "c": [0, 1]}
    found = points(Space("law", axes, lambda params: sum(params.values()) % 2 == 0), 1, [("a", "b")])
    assert {point[:2] for point in found} == set(itertools.product(axes["a"], axes["b"]))
    assert all(sum(point) % 2 == 0 for point in found)


def test_the_sampler_says_when_it_gives_up():
    space = Space("law", {"a": list(range(30)), "b": list(range(30))}, lambda p: p["a"] < 3 and p["b"] < 3)
    assert space.sample(9, retries=2).gave_up
    assert not space.sample(9, retries=1000).gave_up


@seeded
def test_a_failure_is_known_only_if_every_part_of_an_entry_matches(rng):
    for _ in range(300):
        low, high = sorted(rng.sample(range(len(RELEASES)), 2))
        where, unless = rng.sample(range(4), 2), rng.randrange(4)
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
        law, release = rng.choice(["prng/rule"] * 3 + ["prng/other"]), rng.randrange(len(RELEASES))
        backend = rng.choice(
            [Backend("cuda", "gpu", 1)] * 3 + [Backend("cuda_lowered", "gpu", 1, Stage.LOWERED)]
        )
        params = {"a": rng.randrange(4), "b": rng.randrange(4)}
        case = Case("id", law, Path(), backend, params, "stated", Stage.EXECUTED, Isolation.WARM)
        expected = law == "prng/rule" and backend.name == "cuda" and low <= release < high
        expected = expected and params["a"] in where and params["b"] != unless

        ledger = Ledger([Entry("bug", "T", None, None, (clause,))])
        attempts = [Attempt(Status.BROKE, "off by one"), Attempt(Status.BROKE, "other"), Attempt(Status.HELD)]
        outcomes = [judge(case, each, ledger, RELEASES[release]).outcome for each in attempts]
        assert outcomes == (["known", "failed", "fixed"] if expected else ["failed", "failed", "passed"])
        assert (
            judge(case, Attempt(Status.UNCLEAR, "off by one"), ledger, RELEASES[release]).outcome == "error"
        )


def test_a_nightly_sorts_between_its_neighbours():
    assert sorted(RELEASES, key=Version) == RELEASES
    nightly = "0.12.2.dev20261225+abc123"
    assert nightly in Range.parse(">0.12.1,<0.12.2") and nightly not in Range.parse("<=0.12.1")
