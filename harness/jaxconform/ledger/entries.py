"""The entries of the ledger, and which cases they speak of."""

import enum
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from jaxconform.declare.source import CaseSource
from jaxconform.declare.unrunnable import Unrunnable
from jaxconform.errors import InputError, suggestion
from jaxconform.ids import label
from jaxconform.ledger.ranges import Range
from jaxconform.ledger.symptoms import TooSlow, search
from jaxconform.model import Case, Features, Params

Table = Mapping[str, tuple[str, ...]]
"""The labels allowed on some axes or features."""


def _matches(table: Table, facts: Features) -> bool:
    return all(not set(labels).isdisjoint(facts.get(name, ())) for name, labels in table.items())


def names(pattern: str, subcase: str) -> bool:
    """Whether a ledger's pattern names this subcase or one around it. Only `*` is special."""
    expression = ".*".join(map(re.escape, pattern.split("*")))
    return bool(subcase) and re.fullmatch(f"{expression}(/.*)?", subcase, re.DOTALL) is not None


@dataclass(frozen=True)
class Clause:
    """One place where a bug shows."""

    bug: str
    file: Path
    laws: tuple[str, ...]
    symptom: re.Pattern[str]
    releases: tuple[Range, ...] = ()
    where: tuple[Table, ...] = ({},)
    unless: tuple[Table, ...] = ()
    backends: tuple[str, ...] = ()
    intermittent: str = ""
    subcases: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    places: tuple[str, ...] = ()

    def fits(self, subcase: str, message: str) -> bool:
        named = not self.subcases or any(names(pattern, subcase) for pattern in self.subcases)
        return named and self.search(message) is not None

    def search(self, message: str) -> re.Match[str] | None:
        try:
            return search(self.symptom, message)
        except TooSlow as error:
            raise InputError(f"in the ledger {self.file}, [{self.bug}]: {error}") from None

    def mismatch(self, values: str, place: str) -> str | None:
        """How a failure whose message fits is still not this one."""
        if self.values and values not in self.values:
            return f"with other values than {values or 'these'}"
        if self.places and not any(f"{place} < ".startswith(f"{each} < ") for each in self.places):
            return f"from another place than {place or 'this'}"
        return None

    def covers(self, params: Params, features: Features | None = None) -> bool:
        facts = {**(features or {}), **{axis: (label(value),) for axis, value in params.items()}}
        wanted = any(_matches(table, facts) for table in self.where)
        return wanted and not any(_matches(table, facts) for table in self.unless)

    def shows_on(self, release: str) -> bool:
        return not self.releases or any(release in each for each in self.releases)

    def expects(self, case: Case, release: str) -> bool:
        return (
            self.covers(case.params, case.features)
            and (not self.backends or any(map(case.backend.answers_to, self.backends)))
            and self.shows_on(release)
        )


class Harm(enum.StrEnum):
    """What a bug costs a user, from the worst down."""

    SILENT_WRONG_RESULT = "silent wrong result"
    CRASH_OR_HANG = "crash or hang"
    ERROR = "error"
    WASTED_WORK = "wasted work"


class Project(enum.StrEnum):
    JAX = "JAX"
    XLA = "XLA"
    SHARDY = "Shardy"


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    upstream: str | None
    """The URL of its report, or else of its fix."""
    workaround: str | None
    clauses: tuple[Clause, ...]
    harm: Harm | None = None
    project: Project | None = None
    """The one at fault."""
    cause: str | None = None
    same_cause_as: str | None = None
    """The entry under which this one is counted."""
    not_a_bug: str | None = None
    """Why the behaviour is deliberate, or wrong only in an opinion."""
    report: str | None = None
    fix: str | None = None
    """The URL of a commit or pull request. Unlike a report, it does not show that anybody met the bug."""

    def shows_on(self, release: str) -> bool:
        return any(clause.shows_on(release) for clause in self.clauses)

    def ranges(self, law: str) -> list[str]:
        """The releases on which it shows in that law, or else in its first. Empty means all."""
        clauses = [each for each in self.clauses if law in each.laws] or self.clauses[:1]
        if not all(clause.releases for clause in clauses):
            return []
        return list(dict.fromkeys(each.text for clause in clauses for each in clause.releases))


class Ledger:
    def __init__(self, entries: Iterable[Entry]) -> None:
        """A later entry replaces an earlier one of the same name."""
        self.entries = {entry.name: entry for entry in entries}
        self._by_law: dict[str, list[Clause]] = defaultdict(list)
        for entry in self.entries.values():
            for clause in entry.clauses:
                for law in clause.laws:
                    self._by_law[law].append(clause)

    def clauses(self, law: str) -> list[Clause]:
        return self._by_law.get(law, [])

    def expecting(self, case: Case, release: str) -> list[Clause]:
        return [clause for clause in self.clauses(case.law) if clause.expects(case, release)]

    def defects(self, names: Iterable[str]) -> list[Entry]:
        """The distinct defects behind these entries: one for each cause, and none for what is not a bug."""
        entries = (self.entries[name] for name in names)
        causes = {entry.same_cause_as or entry.name for entry in entries if not entry.not_a_bug}
        return [self.entries[name] for name in sorted(causes)]

    def check_links(self) -> None:
        for entry in self.entries.values():
            if (other := entry.same_cause_as) is None:
                continue
            place = f"in the ledger {entry.clauses[0].file}, [{entry.name}]: same_cause_as names {other}"
            if other not in self.entries:
                raise InputError(f"{place}, which is no entry.{suggestion(other, self.entries)}")
            if self.entries[other].same_cause_as:
                raise InputError(f"{place}, which has a same_cause_as itself; name the entry that has none")

    def validate(self, catalog: Mapping[str, CaseSource]) -> None:
        """Refuses a name that nothing has: the entry would silently match no case."""
        for name, clauses in self._by_law.items():
            for clause in clauses:
                if problem := _unknown_name(clause, name, catalog):
                    raise InputError(f"in the ledger {clause.file}, [{clause.bug}]: {problem}")


def _unknown_name(clause: Clause, name: str, catalog: Mapping[str, CaseSource]) -> str | None:
    if name not in catalog:
        return f"there is no law {name}.{suggestion(name, catalog)}"
    if isinstance(catalog[name], Unrunnable):
        return None
    vocabulary = catalog[name].vocabulary()
    for table in (*clause.where, *clause.unless):
        for axis, labels in table.items():
            if axis not in vocabulary:
                return f"{name} has no axis {axis}.{suggestion(axis, vocabulary)}"
            known = vocabulary[axis]
            if known is not None and (unknown := set(labels) - set(known)):
                return f"the axis {axis} of {name} has no value {min(unknown)}; it has {', '.join(known)}"
    return None
