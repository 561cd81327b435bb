"""Telling the parent which subcase is running, and skipping those that an earlier run has judged."""

import contextlib
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from jaxconform.child.shadow import Compiling
from jaxconform.kit import subcases
from jaxconform.model import Step, Subcase
from jaxconform.text import clean


@dataclass(frozen=True)
class Entered:
    subcase: Subcase


@dataclass(frozen=True)
class Left:
    subcase: Subcase
    finished: bool


Event = Entered | Left | Compiling


def _is_plain(value: object) -> bool:
    if type(value) is tuple:
        return all(map(_is_plain, value))
    return value is None or type(value) in (str, bool, int) or (type(value) is float and math.isfinite(value))


class _Tracker:
    def __init__(self, after: Subcase | None, report: Callable[[Event], object]) -> None:
        self._after = after.position if after else None
        self._report = report
        self._open = Subcase()
        self._siblings = [Counter[str]()]
        """The names met so far in the law's body, and in each open subcase."""

    def enter(self, name: str, line: int, index: int = 0, key: object = None, keyed: bool = False) -> bool:
        name, siblings = clean(name, 200), self._siblings[-1]
        place = siblings.total()
        siblings[name] += 1
        if self._was_judged((*self._open.position, place)):
            return False
        name += f" #{siblings[name]}" if siblings[name] > 1 else ""
        step = Step(name, place, line, index, repr(key) if _is_plain(key) else None, keyed)
        self._open = Subcase((*self._open.steps, step))
        self._siblings.append(Counter())
        self._report(Entered(self._open))
        return True

    def leave(self, finished: bool) -> None:
        self._report(Left(self._open, finished))
        self._open = Subcase(self._open.steps[:-1])
        self._siblings.pop()

    def _was_judged(self, position: tuple[int, ...]) -> bool:
        """Subcases run in order, so those are all up to the last failure, but for the ones around it."""
        if self._after is None:
            return False
        encloses = position != self._after and position == self._after[: len(position)]
        return position <= self._after and not encloses


@contextlib.contextmanager
def tracked(after: Subcase | None, report: Callable[[Event], object]) -> Iterator[None]:
    listening = True
    # A traceback can keep a loop's generator alive, and close it in the middle of a later case.
    subcases._observers.append(_Tracker(after, lambda event: listening and report(event)))
    try:
        yield
    finally:
        listening = False
        subcases._observers.pop()
