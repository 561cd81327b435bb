"""Finding the simplest parameters that keep a symptom, and the nearest ones that pass."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from jaxconform.declare.catalog import load_file
from jaxconform.model import Attempt, Case, Status

_TRIES_PER_AXIS = 8
"""A sweep's axis has hundreds of values, and each try costs a process."""


@dataclass(frozen=True)
class Neighbour:
    axis: str
    case: Case
    simpler: bool


def neighbours(case: Case) -> list[Neighbour]:
    """The valid cases that differ on one axis, simplest first. It loads the law, so it runs in a child."""
    law = load_file(case.file)[case.law]

    def along(axis: str) -> Iterator[Neighbour]:
        simpler = True
        for value in law.axes[axis]:
            params = {**case.params, axis: value}
            if (other := law.case(params, case.backend) if law.accepts(params) else None) is None:
                continue
            if other.id == case.id:
                simpler = False
            else:
                yield Neighbour(axis, other, simpler)

    return [each for axis in law.graded_axes() for each in list(along(axis))[:_TRIES_PER_AXIS]]


class Shrinker:
    def __init__(self, attempt: Callable[[Case], Attempt], around: Callable[[Case], list[Neighbour]]) -> None:
        self._attempt = attempt
        self._around = around
        self._seen: dict[str, Attempt] = {}

    def attempt(self, case: Case) -> Attempt:
        if case.id not in self._seen:
            self._seen[case.id] = self._attempt(case)
        return self._seen[case.id]

    def shrink(self, case: Case, same_failure: Callable[[Case, Attempt], bool]) -> Case:
        while True:
            simpler = (each.case for each in self._around(case) if each.simpler)
            smaller = next((each for each in simpler if same_failure(each, self.attempt(each))), None)
            if smaller is None:
                return case
            case = smaller

    def nearest_passing(self, case: Case) -> dict[str, object]:
        """For each axis that has one, a value with which the law holds."""
        found: dict[str, object] = {}
        for each in self._around(case):
            if each.axis not in found and self.attempt(each.case).status is Status.HELD:
                found[each.axis] = each.case.params[each.axis]
        return found
