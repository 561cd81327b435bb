"""How the cases of one row fared from run to run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from jaxconform.model import Outcome, Result

Cells = Mapping[int, Sequence[Result]]
"""The results of a row in each run, by the run's place in time."""
_FAILING = (Outcome.FAILED, Outcome.ERROR)


@dataclass(frozen=True)
class History:
    runs: int
    """Those in which any of its cases ran."""
    failed: tuple[int, ...]
    flaked: tuple[int, ...]
    """The runs with a failure that passed alone, or that neither the run before nor the one after had."""
    changed: tuple[int, ...]
    """The runs in which a case ended otherwise than the time before."""


def history(cells: Cells) -> History:
    by_case: dict[str, list[tuple[int, Result]]] = defaultdict(list)
    for run in sorted(cells):
        for result in cells[run]:
            by_case[result.id].append((run, result))
    failed, flaked, changed = set(), set(), set()
    for turns in by_case.values():
        outcomes = [result.outcome for _, result in turns]
        for place, (run, result) in enumerate(turns):
            failing = result.outcome in _FAILING and result.ran
            around = outcomes[place - 1 : place + 2 : 2] if place else []
            if failing:
                failed.add(run)
            if failing and (result.fails_alone is False or around == [Outcome.PASSED] * 2):
                flaked.add(run)
            if outcomes[place - 1] is not result.outcome if place else failing and run != min(cells):
                changed.add(run)
    runs = sum(any(result.ran for result in results) for results in cells.values())
    return History(runs, tuple(sorted(failed)), tuple(sorted(flaked)), tuple(sorted(changed)))
