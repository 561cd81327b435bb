"""Cutting a program down, one edit at a time, while it fails in the same way."""

import ast
import functools
import itertools
import warnings
from collections import Counter
from collections.abc import Callable, Mapping

from jaxconform.repro.edits import (
    PASSES,
    Edit,
    applied,
    stand_ins,
    unbound,
    without_dead_values,
    without_unused,
)

_RANKED_LINES = 200
"""Ranking every edit takes time that grows with the square of a program's length."""
_LARGE_CUT = 3


def _text(tree: ast.Module) -> str:
    return ast.unparse(ast.fix_missing_locations(tree)) + "\n"


def _lines(text: str) -> Counter[str]:
    return Counter(filter(None, map(str.strip, text.split("\n"))))


class Reducer:
    def __init__(
        self,
        text: str,
        still_fails: Callable[[str], bool],
        has_time: Callable[[], bool],
        literals: Mapping[str, str] | None = None,
    ) -> None:
        """`literals` holds source text for some variables, with the shapes that they had at the failure."""
        self._passes = (functools.partial(stand_ins, literals or {}), *PASSES)
        self._tree = ast.parse(text)
        self._still_fails = still_fails
        self._has_time = has_time
        self._tried = {_text(self._tree)}
        self._unbound = unbound(self._tree)
        self._tidy = True
        """What an edit leaves unused goes with it, unless the failure needs such a thing's side effects."""

    def _edited(self, edit: Edit) -> str:
        return _text(applied(self._tree, edit, *([without_unused] if self._tidy else [])))

    def _is_plausible(self, text: str) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(text, "candidate", "exec")
        except SyntaxError:
            return False
        return unbound(ast.parse(text)) <= self._unbound

    def _accepts(self, text: str) -> bool:
        if text in self._tried or not self._is_plausible(text):
            return False
        self._tried.add(text)
        if accepted := self._still_fails(text):
            self._tree = ast.parse(text)
        return accepted

    def _take_large_cuts(self) -> None:
        """They come first, since each also makes every later try quicker, as by leaving out the training."""
        needed: list[Counter[str]] = []
        while self._tidy and self._has_time() and (now := _lines(_text(self._tree))).total() <= _RANKED_LINES:
            every = (edit for edits in self._passes for edit in edits(self._tree))
            texts = {_text(applied(self._tree, edit, without_dead_values)) for edit in every}
            for text in sorted(texts, key=lambda each: (_lines(each).total(), each)):
                cut = now - _lines(text)
                if now.total() - _lines(text).total() < _LARGE_CUT or not self._has_time():
                    return
                if self._is_plausible(text) and not any(each & now <= cut for each in needed):
                    if self._accepts(text):
                        break
                    needed.append(cut)
            else:
                return

    def _sweep(self) -> bool:
        """Tries every edit in turn, and says whether any was kept."""
        progress = False
        for edits in self._passes:
            failed = 0
            while self._has_time() and (
                edit := next(itertools.islice(edits(self._tree), failed, None), None)
            ):
                if self._accepts(self._edited(edit)):
                    progress = True
                else:
                    failed += 1
        return progress

    def run(self) -> str:
        """The smallest that was found before time ran out."""
        if (tidied := self._edited(without_unused)) not in self._tried:
            self._tidy = self._accepts(tidied)
        self._take_large_cuts()
        while self._sweep():
            self._take_large_cuts()
        return _text(self._tree)
