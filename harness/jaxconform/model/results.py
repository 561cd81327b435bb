"""The record of a run, which every report is made from. docs/reports.md gives its JSON form."""

import enum
import shlex
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from jaxconform.model.attempts import FailureKind

NOT_RUN = "The case never reported"
NOTHING_EXECUTED = "No case executed: every selected case is unsupported here."
_RUN_AGAIN = "when pytest ran it again."


class Outcome(enum.StrEnum):
    """Listed from the most to the least urgent."""

    FAILED = "failed"
    ERROR = "error"
    FIXED = "fixed"
    KNOWN = "known"
    DIFFERS = "differs"
    PASSED = "passed"
    UNSUPPORTED = "unsupported"

    def fails_run(self, strict_known: bool) -> bool:
        return self in (Outcome.FAILED, Outcome.ERROR) or (strict_known and self is Outcome.FIXED)


@dataclass(frozen=True, slots=True)
class SubcaseResult:
    name: str
    """Empty for the part of a law outside its subcases."""
    outcome: Outcome
    bug: str | None = None
    message: str = ""
    kind: FailureKind | None = None
    values: str = ""
    place: str = ""


@dataclass(frozen=True, slots=True)
class Result:
    id: str
    law: str
    backend: str
    outcome: Outcome
    bug: str | None = None
    message: str = ""
    seconds: float = 0.0
    stage: str = "executed"
    isolation: str = ""
    cpu_seconds: float = 0.0
    details: str = ""
    note: str = ""
    fingerprint: str | None = None
    fails_alone: bool | None = None
    kind: FailureKind | None = None
    subcases: tuple[SubcaseResult, ...] = ()
    """Those that did not simply pass. The case's own outcome and message are those of the most urgent."""
    values: str = ""
    place: str = ""

    @property
    def parts(self) -> tuple[SubcaseResult, ...]:
        """Its subcases, or else the whole case as one."""
        whole = SubcaseResult("", self.outcome, self.bug, self.message, self.kind, self.values, self.place)
        return self.subcases or (whole,)

    @property
    def known_bugs(self) -> list[str]:
        bugs = (part.bug for part in self.parts if part.outcome is Outcome.KNOWN)
        return list(dict.fromkeys(filter(None, bugs)))

    def after(self, earlier: "Result | None") -> "Result":
        """What stands when the case has run before in the same run. A later pass does not undo a failure."""
        if earlier is None or not earlier.outcome.fails_run(False) or self.outcome.fails_run(False):
            return self
        if earlier.note.endswith(_RUN_AGAIN):
            return earlier
        later = "It passed later" if self.outcome is Outcome.PASSED else f"It was {self.outcome} later"
        return replace(earlier, note=f"{earlier.note} {later}, {_RUN_AGAIN}".strip())

    @property
    def ran(self) -> bool:
        return self.outcome is not Outcome.UNSUPPORTED and not self.message.startswith(NOT_RUN)


@dataclass(frozen=True)
class Run:
    environment: dict[str, Any]
    cases: list[Result]
    complete: bool = True
    problems: list[str] = field(default_factory=list)
    """Why the run fails, apart from its cases."""
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    shard: dict[str, Any] | None = None
    command: list[str] = field(default_factory=lambda: ["jaxconform", "run"])
    """With `--case`, it reruns one case as this run did."""
    started: str = ""
    seconds: float = 0.0
    laws: dict[str, dict[str, str]] = field(default_factory=dict)
    bugs: dict[str, dict[str, str | None]] = field(default_factory=dict)

    @property
    def release(self) -> str:
        return str(self.environment["jax"])

    def fails(self, result: Result) -> bool:
        return result.outcome.fails_run(bool(self.settings.get("strict_known")))

    @property
    def passed(self) -> bool:
        sound = self.complete and not self.problems and any(result.ran for result in self.cases)
        return sound and not any(map(self.fails, self.cases))

    @property
    def selection(self) -> str:
        """How pytest narrowed the run, such as `-k gather`. Empty if it did not."""
        return str(self.settings.get("pytest_selection") or "")

    @property
    def changed_variables(self) -> list[str]:
        """As `NAME=VALUE` for a shell: what the user set that differs from the defaults."""
        changed = self.environment.get("changed")
        pairs = changed.items() if isinstance(changed, dict) else ()
        return [f"{name}={shlex.quote(str(value))}" for name, value in pairs if name.isidentifier()]

    def counts(self) -> dict[Outcome, int]:
        counted = Counter(result.outcome for result in self.cases)
        return {outcome: counted[outcome] for outcome in Outcome if counted[outcome]}

    def rerun_command(self, case_id: str) -> str:
        command = " ".join([*self.changed_variables, shlex.join(self.command)])
        return command if case_id.startswith("script/") else f"{command} --case={shlex.quote(case_id)}"
