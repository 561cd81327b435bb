"""The distinct defects of a hunt, and which of them a further failure repeats."""

from dataclasses import dataclass, field

from jaxconform.generate.evaluate import Trace
from jaxconform.generate.features import essentials, facts_of, features, operations_of
from jaxconform.hunt.symptoms import Symptom, symptom_of
from jaxconform.hunt.trials import Region
from jaxconform.ledger.entries import Ledger
from jaxconform.locations import GENERATED_LAW
from jaxconform.model import Attempt, Backend, FailureKind, Status


@dataclass(frozen=True)
class Failure:
    trace: Trace
    backend: Backend
    attempt: Attempt

    @property
    def symptom(self) -> Symptom:
        return symptom_of(self.attempt)

    def is_repeated_by(self, attempt: Attempt) -> bool:
        return attempt.status is Status.BROKE and symptom_of(attempt) == self.symptom


@dataclass
class Finding:
    failure: Failure
    """Reduced, and confirmed alone."""
    script: str
    bug: str | None
    found_after: float
    """In CPU seconds of the hunt."""
    regions: list[Region] = field(default_factory=list)
    """The essential features of each reduced program that was taken for this defect."""
    hits: int = 1

    @property
    def name(self) -> str:
        return self.failure.trace.program.id


class Findings:
    def __init__(self, ledger: Ledger, release: str) -> None:
        self._ledger, self._release = ledger, release
        self.all: list[Finding] = []

    def known_as(self, failure: Failure) -> str | None:
        facts, backend = features(failure.trace), failure.backend
        for clause in self._ledger.clauses(GENERATED_LAW):
            here = not clause.backends or any(map(backend.answers_to, clause.backends))
            expected = here and clause.shows_on(self._release) and clause.covers({}, facts)
            if expected and clause.search(failure.attempt.message):
                return clause.bug
        return None

    def repeated(self, failure: Failure, reduced: bool = False) -> Finding | None:
        """Of a program that is not yet `reduced`, only a likely repeat can be told."""
        bug, symptom, facts = self.known_as(failure), failure.symptom, facts_of(failure.trace)
        for finding in self.all:
            if bug or finding.bug:
                same = bug == finding.bug
            else:
                same = finding.failure.symptom == symptom and (
                    symptom.specific
                    or any(map(facts.issuperset, finding.regions))
                    or (reduced and _is_kin(failure.trace, finding.failure.trace))
                )
            if same:
                finding.hits += 1
                finding.regions += [essentials(failure.trace)] if reduced else []
                return finding
        return None

    def add(self, failure: Failure, script: str, cpu_seconds: float) -> Finding | None:
        """Returns None if another worker has found the same defect meanwhile."""
        if self.repeated(failure, reduced=True):
            return None
        self.all.append(
            Finding(failure, script, self.known_as(failure), cpu_seconds, [essentials(failure.trace)])
        )
        return self.all[-1]

    def costly_regions(self) -> list[Region]:
        """Where programs keep hanging."""
        hangs = (each for each in self.all if each.failure.attempt.kind is FailureKind.HANG and each.hits > 2)
        return [region for each in hangs for region in each.regions]


def _is_kin(first: Trace, second: Trace) -> bool:
    return operations_of(first) == operations_of(second) and first.program.gspmd == second.program.gspmd
