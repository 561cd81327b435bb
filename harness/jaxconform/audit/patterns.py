"""Which ledger entries a program matches."""

import enum
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass
from pathlib import Path

from jaxconform.audit.records import Function, Site
from jaxconform.ledger.entries import Clause, Entry, Harm, Ledger, Project
from jaxconform.locations import GENERATED_LAW

_PLATFORMS = {"cuda": "gpu", "rocm": "gpu"}


class Sign(enum.StrEnum):
    WRONG_VALUE = "wrong value"
    NEVER_CACHED = "never cached"
    CACHE_MISS = "cache miss"


@dataclass(frozen=True)
class Pattern:
    bug: str
    needs: tuple[frozenset[str], ...]
    shows: Sign | None

    def matches(self, features: Set[str]) -> bool:
        return all(not alternatives.isdisjoint(features) for alternatives in self.needs)


def load_patterns() -> list[Pattern]:
    tables = tomllib.loads(Path(__file__).with_name("patterns.toml").read_text(encoding="utf-8"))
    return [
        Pattern(
            bug,
            tuple(frozenset([need] if isinstance(need, str) else need) for need in table["needs"]),
            Sign(table["shows"]) if "shows" in table else None,
        )
        for bug, table in tables.items()
    ]


@dataclass(frozen=True)
class Match:
    bug: str
    shows: Sign | None
    """What the audit sees if the bug strikes."""
    suspects: frozenset[str]
    """The primitives that it may be blamed for."""


def _covers(clause: Clause, site: Site, sharded: bool) -> bool:
    facts = defaultdict(list, mesh=["several_devices" if sharded else "one_device"])
    for name, label in site.facts:
        facts[name].append(label)
    here = not clause.backends or any(
        _PLATFORMS.get(each, each) in facts["platform"] for each in clause.backends
    )
    return here and clause.covers({}, {name: tuple(labels) for name, labels in facts.items()})


def _by_programs(entry: Entry, function: Function, release: str) -> Match | None:
    """Only for a silent bug. Any other would have ended the script, and is known by its message."""
    if entry.harm is not Harm.SILENT_WRONG_RESULT or entry.not_a_bug:
        return None
    clauses = [each for each in entry.clauses if GENERATED_LAW in each.laws and each.shows_on(release)]
    sharded = "sharded" in function.features
    sites = (site for clause in clauses for site in function.sites if _covers(clause, site, sharded))
    if not (suspects := frozenset(site.primitive for site in sites)):
        return None
    # What JAX traces wrongly is as wrong on one device.
    return Match(entry.name, None if entry.project is Project.JAX else Sign.WRONG_VALUE, suspects)


class Matcher:
    """Of the bugs that one release has."""

    def __init__(self, ledger: Ledger, release: str) -> None:
        self._release = release
        self._live = [entry for entry in ledger.entries.values() if entry.shows_on(release)]
        self._patterns = {each.bug: each for each in load_patterns()}

    def matches(self, function: Function, features: Set[str]) -> Iterator[Match]:
        for entry in self._live:
            if pattern := self._patterns.get(entry.name):
                if pattern.matches(features):
                    yield Match(pattern.bug, pattern.shows, frozenset().union(*pattern.needs))
            elif match := _by_programs(entry, function, self._release):
                yield match
