"""What changed between two runs."""

import enum
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from jaxconform.judge.symptom import signature
from jaxconform.model import Outcome, Result, Run
from jaxconform.report.document import Document, Item, Section
from jaxconform.text import first_line, plural

_HELD = (Outcome.PASSED, Outcome.FIXED)
_BROKE = (Outcome.FAILED, Outcome.KNOWN, Outcome.ERROR)


class Kind(enum.Enum):
    NEW_FAILURE = "New failures"
    NEW_BUG = "Known bugs that are new here"
    LOST = "Lost coverage"
    FIXED = "Fixed"
    SYMPTOM = "Changed symptoms"
    DRIFT = "Drift in observed behaviour"
    SUITE = "Changed with the suite"


_FLAKY = "Flaky: failed in a run, and passed alone"
REGRESSIONS = (Kind.NEW_FAILURE, Kind.NEW_BUG, Kind.LOST)


@dataclass(frozen=True, slots=True)
class Change:
    kind: Kind
    old: Result | None
    new: Result | None

    @property
    def result(self) -> Result:
        latest = self.new or self.old
        assert latest is not None
        return latest

    @property
    def bug(self) -> str | None:
        return self.result.bug or (self.old.bug if self.old else None)

    @property
    def flaky(self) -> bool:
        """The failure that came or went had passed when it ran alone."""
        failure = {Kind.NEW_FAILURE: self.new, Kind.FIXED: self.old}.get(self.kind)
        return failure is not None and failure.fails_alone is False


def _failing_subcases(result: Result) -> set[str]:
    return {each.name for each in result.subcases if each.outcome in (Outcome.FAILED, Outcome.ERROR)}


def _kind(old: Result | None, new: Result | None, old_bugs: set[tuple[str, str]]) -> Kind | None:
    """`old_bugs` holds each known bug of the old run, with a backend that showed it."""
    if new is None or not new.ran:
        return Kind.LOST if old and old.ran else None
    before = old.outcome if old and old.ran else None
    unseen = any((bug, new.backend) not in old_bugs for bug in new.known_bugs)
    if new.outcome in (Outcome.FAILED, Outcome.ERROR) and before is not new.outcome:
        return Kind.NEW_FAILURE
    if old and old.subcases and _failing_subcases(new) - _failing_subcases(old):
        return Kind.NEW_FAILURE
    if new.outcome is Outcome.KNOWN and before not in (Outcome.KNOWN, Outcome.FAILED):
        # A case that did not run before is no news if others showed its bug.
        return Kind.NEW_BUG if before or unseen else None
    if old is None or before is None:
        return None
    if before in _BROKE and new.outcome in _HELD:
        return Kind.FIXED
    if before is new.outcome is Outcome.KNOWN and old.known_bugs != new.known_bugs:
        return Kind.NEW_BUG if unseen else Kind.SYMPTOM
    if new.outcome in _HELD:
        return Kind.DRIFT if before is Outcome.DIFFERS or old.fingerprint != new.fingerprint else None
    if new.outcome is Outcome.DIFFERS and before is not Outcome.DIFFERS:
        return Kind.DRIFT
    if old.message == new.message or signature(old.message, old.kind) == signature(new.message, new.kind):
        return None
    return Kind.DRIFT if new.outcome is Outcome.DIFFERS else Kind.SYMPTOM


def _owed_to_suite(change: Change, old: Run, new: Run) -> bool:
    """Whether the two suites differ in a way that accounts for the change."""
    if old.environment.get("jaxconform") == new.environment.get("jaxconform"):
        return False
    law, backend = change.result.law, change.result.backend
    if change.kind is Kind.NEW_FAILURE and _under_test(old) != _under_test(new):
        return False  # Either may be the cause, and a failure of JAX must not be lost.
    digests = [run.laws.get(law, {}).get("digest") for run in (old, new)]
    if all(digests) and digests[0] != digests[1]:
        return change.new is None or change.new.ran
    if change.old and change.new:
        renamed = change.old.outcome is change.new.outcome is Outcome.KNOWN
        return renamed and change.old.message == change.new.message
    # One run lacks the case. That is the suite's doing only if both were asked for the same.
    asked = (
        all(backend in run.environment["backends"] for run in (old, new)) and old.shard is new.shard is None
    )
    flags = old.settings.keys() & new.settings.keys()
    same_flags = all(old.settings[flag] == new.settings[flag] for flag in flags)
    return asked and same_flags and not all(digests)


def _under_test(run: Run) -> dict[str, object]:
    return {key: value for key, value in run.environment.items() if key != "jaxconform"}


def changes(old: Run, new: Run) -> list[Change]:
    before, after = ({result.id: result for result in run.cases} for run in (old, new))
    old_bugs = {(bug, each.backend) for each in old.cases for bug in each.known_bugs}
    pairs = ((before.get(each), after.get(each)) for each in {**after, **before})
    found = (Change(kind, a, b) for a, b in pairs if (kind := _kind(a, b, old_bugs)))
    return [
        Change(Kind.SUITE, each.old, each.new) if _owed_to_suite(each, old, new) else each for each in found
    ]


def is_regression(found: list[Change], new: Run) -> bool:
    return not new.complete or bool(new.problems) or any(change.kind in REGRESSIONS for change in found)


def _flat(prefix: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(f"{prefix}.{key}".lstrip("."), inner)
    else:
        yield prefix, value


def _environment_changes(old: Run, new: Run) -> list[Item]:
    before, after = (dict(_flat("", {**run.environment, "flags": run.settings})) for run in (old, new))
    return [
        Item(first_line(f"{key}: {before.get(key, 'absent')} -> {after.get(key, 'absent')}", 400))
        for key in {**before, **after}
        if before.get(key) != after.get(key)
    ]


def _state(result: Result | None) -> str:
    if result is None:
        return "not in the run"
    detail = result.fingerprint if result.outcome in _HELD else first_line(result.message)
    return f"{result.outcome}: {detail}" if detail else result.outcome


def _items(found: list[Change], new: Run) -> list[Item]:
    groups = defaultdict(list)
    for change in found:
        groups[change.result.law, change.bug or ""].append(change)
    return [
        Item(
            f"{law}{f' ({bug})' if bug else ''}: {plural(len(group), 'case')}",
            (
                f"was {_state(group[0].old)}",
                f"now {_state(group[0].new)}",
                new.rerun_command(group[0].result.id),
            ),
        )
        for (law, bug), group in sorted(groups.items())
    ]


def case_sections(found: list[Change], new: Run) -> list[Section]:
    groups = {kind.value: [each for each in found if each.kind is kind and not each.flaky] for kind in Kind}
    first = Kind.NEW_FAILURE.value
    ordered = {first: groups[first], _FLAKY: [each for each in found if each.flaky], **groups}
    return [Section(heading, _items(group, new)) for heading, group in ordered.items()]


def _verdict(found: list[Change], new: Run) -> str:
    if is_regression([change for change in found if not change.flaky], new):
        return "The new run has regressions"
    return "The new run has flaky failures" if is_regression(found, new) else "No regression"


def describe(found: list[Change], old: Run, new: Run) -> Document:
    by_kind = {kind: [change for change in found if change.kind is kind] for kind in Kind}
    facts = [
        f"{name}: JAX {run.release}, {plural(len(run.cases), 'case')}{'' if run.complete else ', INCOMPLETE'}"
        for name, run in (("Old", old), ("New", new))
    ]
    facts += [
        f"{kind.value}: {plural(len({c.result.law for c in group}), 'law')}, {plural(len(group), 'case')}"
        for kind, group in by_kind.items()
        if group
    ]
    if still := sum(map(new.fails, new.cases)) - len(by_kind[Kind.NEW_FAILURE]):
        facts.append(f"Failing in the new run, but not new: {plural(still, 'case')}")
    return Document(
        _verdict(found, new),
        facts,
        [
            Section("Problems of the new run", [Item(first_line(problem, 400)) for problem in new.problems]),
            *case_sections(found, new),
            Section("Differences in the environment", _environment_changes(old, new)),
        ],
    )
