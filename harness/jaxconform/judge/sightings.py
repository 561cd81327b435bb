"""Reading a stored run for where each clause of the ledger shows, whatever its range says."""

import enum
from collections import defaultdict
from dataclasses import dataclass, field, replace

from jaxconform.ids import is_id, parse_id
from jaxconform.ledger.entries import Clause, Ledger, names
from jaxconform.model import Backend, Outcome, Result, Run, SubcaseResult

_BROKE = (Outcome.FAILED, Outcome.KNOWN, Outcome.DIFFERS)

ClauseKey = tuple[str, int]
"""An entry's name, and a position among its clauses."""


class Sighting(enum.Enum):
    SHOWS = enum.auto()
    GONE = enum.auto()
    MIXED = enum.auto()
    """It shows in some of its cases and not in others, so no range is right for all of them."""
    BLIND = enum.auto()
    """Its cases are unsupported, or fail in another way that could hide it."""


@dataclass(frozen=True)
class Survey:
    release: str
    sightings: dict[ClauseKey, Sighting]
    """Only of the clauses that have a case in the run."""
    unexplained: list[Result] = field(default_factory=list)
    """The cases that fail as no clause says, each with those subcases alone."""


def _covers(clause: Clause, result: Result, run: Run) -> bool:
    platform = str(run.environment["backends"].get(result.backend, {}).get("platform", ""))
    backend = Backend(result.backend, platform, 0)
    if clause.backends and not any(map(backend.answers_to, clause.backends)):
        return False
    labels = parse_id(result.id).labels
    if any(axis not in labels for table in (*clause.where, *clause.unless) for axis in table):
        # An id does not spell out features, so the run's own judgement has to do.
        return any(part.bug == clause.bug for part in result.parts)
    return clause.covers({}, {axis: (text,) for axis, text in labels.items()})


def _fits(clause: Clause, part: SubcaseResult) -> bool:
    fits = part.outcome in _BROKE and clause.fits(part.name, part.message)
    return fits and not clause.mismatch(part.values, part.place)


def _could_hide(clause: Clause, part: SubcaseResult) -> bool:
    if part.outcome in (Outcome.PASSED, Outcome.FIXED):
        return False
    return not (part.name and clause.subcases) or any(names(each, part.name) for each in clause.subcases)


def _combined(seen: set[Sighting], clause: Clause) -> Sighting:
    if clause.intermittent:
        seen = seen - {Sighting.GONE}
    if Sighting.SHOWS in seen:
        return Sighting.MIXED if Sighting.GONE in seen else Sighting.SHOWS
    return Sighting.GONE if Sighting.GONE in seen else Sighting.BLIND


def survey(run: Run, ledger: Ledger) -> Survey:
    """A failure is put down to the clauses that expect it on this release, and only then to any other."""
    by_law = defaultdict(list)
    for entry in ledger.entries.values():
        for position, clause in enumerate(entry.clauses):
            for law in clause.laws:
                by_law[law].append(((entry.name, position), clause))

    seen: dict[ClauseKey, set[Sighting]] = defaultdict(set)
    unexplained = []
    for result in filter(lambda each: is_id(each.id), run.cases):
        covering = {key: clause for key, clause in by_law[result.law] if _covers(clause, result, run)}
        showing, strange = set(), []
        for part in result.parts:
            fitting = [key for key, clause in covering.items() if _fits(clause, part)]
            showing.update([key for key in fitting if covering[key].shows_on(run.release)] or fitting[:1])
            if not fitting and part.outcome in (Outcome.FAILED, Outcome.ERROR):
                strange.append(part)
        for key, clause in covering.items():
            hidden = any(_could_hide(clause, part) for part in result.parts)
            seen[key].add(Sighting.SHOWS if key in showing else Sighting.BLIND if hidden else Sighting.GONE)
        if strange:
            unexplained.append(replace(result, subcases=tuple(strange)))
    sightings = {key: _combined(each, ledger.entries[key[0]].clauses[key[1]]) for key, each in seen.items()}
    return Survey(run.release, sightings, unexplained)
