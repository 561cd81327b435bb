"""Running a law again after each subcase that fails, until every subcase has had its turn."""

import dataclasses
from collections.abc import Callable

from jaxconform.child.shadow import Compiling
from jaxconform.child.subcases import Entered, Event
from jaxconform.model import Attempt, FailureKind, Status, Subcase

HANG_LIMIT = 3
"""Each hang costs a whole time limit, and a law may have hundreds of subcases."""

RunOnce = Callable[[Subcase | None, Callable[[Event], None]], Attempt]
"""Runs a case from after that subcase, and passes on what it reports."""


class Progress:
    """What one run of a law has reported."""

    def __init__(self) -> None:
        self.held: list[str] = []
        self.current = Subcase()
        """Where a failure would belong now."""
        self._unwinding = False
        self.shadowed = 0
        self.in_shadow = False

    def note(self, event: Event) -> None:
        if isinstance(event, Compiling):
            self.in_shadow = event is Compiling.BEGAN
            self.shadowed += self.in_shadow
        elif isinstance(event, Entered):
            self.current, self._unwinding = event.subcase, False
        elif event.finished:
            self.held.append(event.subcase.name)
            self.current, self._unwinding = Subcase(event.subcase.steps[:-1]), False
        elif not self._unwinding:
            # An exception leaves the innermost subcase first.
            self.current, self._unwinding = event.subcase, True


def attempt_all(run_once: RunOnce) -> Attempt:
    """The attempt reads as its first failure, and holds the others."""
    failures: list[Attempt] = []
    held: list[str] = []
    after, cpu_seconds, shadowed = None, 0.0, 0
    while True:
        progress = Progress()
        last = run_once(after, progress.note)
        held += progress.held
        cpu_seconds += last.cpu_seconds
        shadowed += progress.shadowed
        if last.status is Status.HELD:
            break
        failures.append(dataclasses.replace(last, subcase=progress.current, in_shadow=progress.in_shadow))
        if not progress.current.steps:
            break
        after = progress.current
        if sum(each.kind is FailureKind.HANG for each in failures) == HANG_LIMIT:
            failures.append(Attempt(Status.UNCLEAR, f"After {HANG_LIMIT} hangs, the rest was not run."))
            break
    first, *others = failures or [last]
    return dataclasses.replace(
        first, others=tuple(others), held=tuple(held), cpu_seconds=cpu_seconds, shadowed=shadowed
    )
