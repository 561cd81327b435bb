"""Judging one attempt against the ledger."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

from jaxconform.declare.basis import OBSERVED
from jaxconform.ledger.entries import Clause, Ledger, names
from jaxconform.locations import GENERATED_LAW
from jaxconform.model import Attempt, Case, FailureKind, Outcome, Status

_MAY_BEGIN_LATER = (
    "That edit is wrong if later releases have the bug. `jaxconform measure` takes them into account."
)


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    message: str = ""
    bug: str | None = None
    note: str = ""
    subcase: str = ""
    failure: Attempt | None = None
    """What it was given for, unless that is a pass."""
    parts: tuple["Verdict", ...] = ()
    """The verdict on each subcase that did not simply pass."""

    @property
    def kind(self) -> FailureKind | None:
        return self.failure.kind if self.failure else None


def _edit_to_make(clause: Clause, release: str) -> str:
    current = next((each.text for each in clause.releases if release in each), "")
    kept = [part.strip() for part in current.split(",") if part and not part.strip().startswith("<")]
    return (
        f"{clause.bug} no longer shows here on JAX {release}. In {clause.file.name}, set "
        f'jax = "{",".join([*kept, f"<{release}"])}" in [{clause.bug}], or narrow its `where` or `backends` '
        "if other cases still fail."
    )


def _judge_failure(case: Case, failure: Attempt, expected: list[Clause]) -> Verdict:
    name = failure.subcase.name
    verdict = Verdict(Outcome.FAILED, failure.message, subcase=name, failure=failure)
    if failure.status is Status.UNCLEAR:
        return dataclasses.replace(verdict, outcome=Outcome.ERROR)
    fitting = [clause for clause in expected if clause.fits(name, failure.message)]
    for clause in fitting:
        if not clause.mismatch(failure.values, failure.place):
            return dataclasses.replace(verdict, outcome=Outcome.KNOWN, bug=clause.bug)
    note = ""
    if fitting:
        difference = fitting[0].mismatch(failure.values, failure.place)
        note = f"The ledger expects {fitting[0].bug} here, but {difference}."
    elif expected and case.law != GENERATED_LAW:  # A program has the features of many bugs by chance.
        elsewhere = next((each for each in expected if each.search(failure.message)), None)
        difference = "in other subcases" if elsewhere else "with another symptom"
        note = f"The ledger expects {(elsewhere or expected[0]).bug} here, but {difference}."
    # Nothing promises what an observed law asserts, but a crash or a stray exception is no observation.
    differs = case.basis == OBSERVED and failure.kind in (FailureKind.WRONG_VALUE, None)
    outcome = Outcome.DIFFERS if differs else Outcome.FAILED
    return dataclasses.replace(verdict, outcome=outcome, note=note)


def _fixes(attempt: Attempt, expected: list[Clause], release: str) -> Iterator[Verdict]:
    """The failures that the ledger expects in vain."""
    failed = [each.subcase.name for each in attempt.failures]
    for clause in (each for each in expected if not each.intermittent):
        passing = [
            pattern
            for pattern in clause.subcases
            if any(names(pattern, name) for name in attempt.held)
            and not any(names(pattern, name) for name in failed)
        ]
        for pattern in passing:
            advice = f"{_edit_to_make(clause, release)} If other subcases do, take out {pattern!r}."
            yield Verdict(Outcome.FIXED, advice, clause.bug, subcase=pattern)
        if not failed and not passing:
            yield Verdict(Outcome.FIXED, _edit_to_make(clause, release), clause.bug, _MAY_BEGIN_LATER)


def judge(case: Case, attempt: Attempt, ledger: Ledger, release: str) -> Verdict:
    """The case takes the most urgent verdict among its subcases, and the first of those."""
    if attempt.status is Status.UNSUPPORTED:
        return Verdict(Outcome.UNSUPPORTED, attempt.message)
    expected = ledger.expecting(case, release)
    parts = [_judge_failure(case, each, expected) for each in attempt.failures]
    # A clause that names no backend may be about values, which a compiler alone cannot show.
    certain = [clause for clause in expected if clause.backends or not case.is_shadowed]
    parts += _fixes(attempt, certain, release)
    if not parts:
        return Verdict(Outcome.PASSED)
    worst = min(parts, key=lambda part: list(Outcome).index(part.outcome))
    return dataclasses.replace(worst, parts=tuple(parts))
