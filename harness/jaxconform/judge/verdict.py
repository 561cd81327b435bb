"""Judging one attempt against the ledger."""

from dataclasses import dataclass

from jaxconform.declare.basis import OBSERVED
from jaxconform.ledger.entries import Clause, Ledger
from jaxconform.model import Attempt, Case, Outcome, Status


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    message: str = ""
    bug: str | None = None
    note: str = ""


def _edit_to_make(clause: Clause, release: str) -> str:
    current = next((each.text for each in clause.releases if release in each), "")
    kept = [part.strip() for part in current.split(",") if part and not part.strip().startswith("<")]
    return (
        f"{clause.bug} no longer shows here on JAX {release}. In {clause.file.name}, set "
        f'jax = "{",".join([*kept, f"<{release}"])}" in [{clause.bug}], or narrow its `where` or `backends` '
        "if other cases still fail."
    )


def judge(case: Case, attempt: Attempt, ledger: Ledger, release: str) -> Verdict:
    if attempt.status is Status.UNSUPPORTED:
        return Verdict(Outcome.UNSUPPORTED, attempt.message)
    if attempt.status is Status.UNCLEAR:
        return Verdict(Outcome.ERROR, attempt.message)

    expected = ledger.expecting(case, release)
    if attempt.status is Status.HELD:
        for clause in expected:
            if not clause.intermittent:
                return Verdict(Outcome.FIXED, _edit_to_make(clause, release), clause.bug)
        return Verdict(Outcome.PASSED)

    for clause in expected:
        if clause.symptom.search(attempt.message):
            return Verdict(Outcome.KNOWN, attempt.message, clause.bug)
    note = f"The ledger expects {expected[0].bug} here, but with another symptom." if expected else ""
    return Verdict(Outcome.DIFFERS if case.basis == OBSERVED else Outcome.FAILED, attempt.message, note=note)
